"""Gives each App a volume claim, which a finalizer removes.

The bug: a claim is made for any App in the cache. After a restart that may be one which is long gone, and then no
finalizer is left to remove the claim. The mend: ask the server first.
"""

from runtime import APPS, CORE, MENDED, Object, caches, call, create_app, main, settle

CLAIMS = f"{CORE}/persistentvolumeclaims"


def set_finalizers(app: Object, *finalizers: str) -> None:
    metadata = {"finalizers": finalizers, "resourceVersion": app["metadata"]["resourceVersion"]}
    call("PATCH", f"{APPS}/{app['metadata']['name']}", {"metadata": metadata})


def reconcile() -> None:
    for name, cached in caches[APPS].items():
        app = call("GET", f"{APPS}/{name}", ignoring=404) if MENDED else cached
        if not app:
            continue
        if "deletionTimestamp" in app["metadata"]:
            call("DELETE", f"{CLAIMS}/{name}", ignoring=404)
            set_finalizers(app)
        elif "finalizers" not in app["metadata"]:
            set_finalizers(app, "example.com/claim")
        elif name not in caches[CLAIMS]:
            spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
            call("POST", CLAIMS, {"metadata": {"name": name}, "spec": spec}, ignoring=409)


def workload() -> None:
    create_app("web")
    settle()
    call("DELETE", f"{APPS}/web")
    settle()


main(reconcile, workload, APPS, CLAIMS)
