"""Makes a ConfigMap for each App, but only after a second's silence, as a controller does that asks to be called again.

The bug: the timer is set in the pass that marks the App as Pending, and lives only in memory. The mend: set it for any
App that is Pending.
"""

import time

from runtime import APPS, CORE, MENDED, caches, call, create_app, main

due: dict[str, float] = {}


def reconcile() -> None:
    for name, app in caches[APPS].items():
        phase = app.get("status", {}).get("phase")
        if not phase or (MENDED and phase == "Pending"):
            due.setdefault(name, time.monotonic() + 1)
        if not phase:
            version = {"resourceVersion": app["metadata"]["resourceVersion"]}
            call("PATCH", f"{APPS}/{name}/status", {"metadata": version, "status": {"phase": "Pending"}})
        elif name in due and due[name] < time.monotonic():
            call("POST", f"{CORE}/configmaps", {"metadata": {"name": name}}, ignoring=409)
            call("PATCH", f"{APPS}/{name}/status", {"status": {"phase": "Ready"}})
            del due[name]


main(reconcile, lambda: create_app("web"), APPS, period=0.1)
