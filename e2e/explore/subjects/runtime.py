"""What the subjects in Python share: a client, caches, a loop, and `SUBJECT controller|workload [--mended]`."""

import base64
import json
import os
import ssl
import sys
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import yaml

Object = dict[str, Any]

MENDED = "--mended" in sys.argv
APPS = "/apis/example.com/v1/namespaces/default/apps"
CORE = "/api/v1/namespaces/default"

config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
caches: dict[str, dict[str, Object]] = {}
changed = threading.Event()


def stream(method: str, path: str, body: Object | None = None) -> HTTPResponse:
    media = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {user['token']}", "Content-Type": media}
    data = None if body is None else json.dumps(body).encode()
    return opener.open(urllib.request.Request(cluster["server"] + path, data, headers, method=method))


def call(method: str, path: str, body: Object | None = None, ignoring: int = 0) -> Object:
    try:
        return json.load(stream(method, path, body))
    except HTTPError as error:
        if error.code != ignoring:
            raise
        return {}


def create_app(name: str, **spec: Any) -> None:
    call("POST", APPS, {"apiVersion": "example.com/v1", "kind": "App", "metadata": {"name": name}, "spec": spec})


def settle() -> None:
    call("POST", "/skiff/v1/settle?user=controller&timeout=30s")


def inform(path: str) -> None:
    """As client-go's informers: the first list may be of any age, and later ones are of the present."""
    while True:
        with suppress(OSError, HTTPException):
            listed = call("GET", path if path in caches else f"{path}?resourceVersion=0")
            caches[path] = {item["metadata"]["name"]: item for item in listed["items"]}
            changed.set()
            for line in stream("GET", f"{path}?watch=1&resourceVersion={listed['metadata']['resourceVersion']}"):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    break
                name = event["object"]["metadata"]["name"]
                others = {key: item for key, item in caches[path].items() if key != name}
                caches[path] = others if event["type"] == "DELETED" else others | {name: event["object"]}
                changed.set()
        time.sleep(0.05)


def main(reconcile: Callable[[], None], workload: Callable[[], None], *watched: str,
         period: float | None = None) -> None:
    """`reconcile` is called after each change or failure, and each `period`."""
    if sys.argv[1] == "workload":
        return workload()
    for path in watched:
        threading.Thread(target=inform, args=(path,), daemon=True).start()
    while True:
        changed.wait(period)
        time.sleep(0.02)
        changed.clear()
        try:
            if len(caches) == len(watched):
                reconcile()
        except (OSError, HTTPException) as error:
            print(f"will retry: {error}", flush=True)
            changed.set()
