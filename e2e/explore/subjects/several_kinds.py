"""Gives each App a Secret with a random name and value, and a Service and a ConfigMap that lead to it. It sweeps up
Secrets whose App is gone, and notes the time on each App every second.

The bug: it sweeps by its caches, and that of Apps may be behind that of Secrets. The mend: ask the server first.
"""

import secrets
import time
from datetime import UTC, datetime

from runtime import APPS, CORE, MENDED, caches, call, create_app, main, settle

SECRETS = f"{CORE}/secrets"
last_heartbeat = 0.0


def provide(name: str) -> None:
    found = call("GET", f"{SECRETS}?labelSelector=app={name},made")["items"]
    secret = found[0] if found else call("POST", SECRETS, {
        "metadata": {"name": f"{name}-key-{secrets.token_hex(4)}", "labels": {"app": name, "made": "true"}},
        "stringData": {"key": secrets.token_hex(16)}})
    service = call("GET", f"{CORE}/services/{name}", ignoring=404) or call("POST", f"{CORE}/services", {
        "metadata": {"name": name}, "spec": {"type": "NodePort", "ports": [{"port": 80}]}})
    data = {"url": f"http://{service['spec']['clusterIP']}/", "secret": secret["metadata"]["name"]}
    call("POST", f"{CORE}/configmaps", {"metadata": {"name": name}, "data": data}, ignoring=409)


def reconcile() -> None:
    global last_heartbeat
    for name, secret in caches[SECRETS].items():
        app = secret["metadata"]["labels"]["app"]
        if app not in caches[APPS] and not (MENDED and call("GET", f"{APPS}/{app}", ignoring=404)):
            call("DELETE", f"{SECRETS}/{name}", ignoring=404)
    for name in caches[APPS].keys() - caches[f"{CORE}/configmaps"].keys():
        provide(name)
    if time.monotonic() > last_heartbeat + 1:
        last_heartbeat = time.monotonic()
        for name in caches[APPS]:
            call("PATCH", f"{APPS}/{name}/status", {"status": {"checked": datetime.now(UTC).isoformat()}})


def workload() -> None:
    create_app("shop")
    settle()
    call("POST", SECRETS, {"metadata": {"name": "shop-licence", "labels": {"app": "shop"}}})
    settle()


main(reconcile, workload, APPS, SECRETS, f"{CORE}/configmaps", period=0.25)
