"""Runs one pod for each App, under a generated name. It watches Apps, but asks for pods ten times a second.

The bug: only the status says that there is a pod, and it is written second. The mend: look for the pod.
"""

from runtime import APPS, CORE, MENDED, call, create_app, main, settle


def reconcile() -> None:
    for app in call("GET", APPS)["items"]:
        name, status = app["metadata"]["name"], app.get("status", {})
        if "pod" in status:
            phase = call("GET", f"{CORE}/pods/{status['pod']}")["status"]["phase"]
            if phase == "Succeeded" and "done" not in status:
                call("PATCH", f"{APPS}/{name}/status", {"status": {"done": True}})
            continue
        pods = call("GET", f"{CORE}/pods?labelSelector=app={name}")["items"] if MENDED else []
        pod = pods[0] if pods else call("POST", f"{CORE}/pods", {
            "metadata": {"generateName": f"{name}-", "labels": {"app": name},
                         "annotations": {"sim.skiff/exit-after": "500ms"}},
            "spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]}})
        call("PATCH", f"{APPS}/{name}/status", {"status": {"pod": pod["metadata"]["name"]}})


def workload() -> None:
    create_app("web")
    settle()


main(reconcile, workload, APPS, period=0.1)
