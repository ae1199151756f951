#!/usr/bin/python3
"""An operator that gives each Site, in whichever namespace, a route: a ConfigMap in the namespace `gateway`.

An owner reference cannot cross namespaces, so a finalizer holds a deleted Site until its route is gone.
It has one bug, which docs/explore.md finds and mends.
"""

import base64
import json
import os
import ssl
import time
import urllib.request
from http.client import HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import yaml

FINALIZER = "example.com/route"
GROUP = "/apis/example.com/v1"
ROUTES = "/api/v1/namespaces/gateway/configmaps"

Object = dict[str, Any]

config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))


def call(method: str, path: str, body: Object | None = None, media: str = "json") -> HTTPResponse:
    headers = {"Authorization": f"Bearer {user['token']}", "Content-Type": f"application/{media}"}
    data = json.dumps(body).encode() if body else None
    return opener.open(urllib.request.Request(cluster["server"] + path, data, headers, method=method))


def route_of(site: Object) -> str:
    return "{namespace}.{name}".format(**site["metadata"])


def apply_route(site: Object) -> None:
    route = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": route_of(site)}, "data": site["spec"]}
    call("PATCH", f"{ROUTES}/{route_of(site)}?fieldManager=gateway", route, "apply-patch+yaml")


def delete_route(site: Object) -> None:
    try:
        call("DELETE", f"{ROUTES}/{route_of(site)}")
    except HTTPError as error:
        if error.code != 404:
            raise


def set_finalizers(site: Object, finalizers: list[str]) -> None:
    metadata = site["metadata"] | {"finalizers": finalizers}
    call("PUT", f"{GROUP}/namespaces/{metadata['namespace']}/sites/{metadata['name']}", site | {"metadata": metadata})


def reconcile(site: Object) -> None:
    finalizers = site["metadata"].get("finalizers", [])
    if "deletionTimestamp" not in site["metadata"]:
        if FINALIZER not in finalizers:
            set_finalizers(site, [*finalizers, FINALIZER])
        apply_route(site)
    elif FINALIZER in finalizers:
        set_finalizers(site, [other for other in finalizers if other != FINALIZER])
        delete_route(site)


def list_and_watch() -> None:
    sites = json.load(call("GET", f"{GROUP}/sites"))
    for site in sites["items"]:
        reconcile(site)
    version = sites["metadata"]["resourceVersion"]
    for event in map(json.loads, call("GET", f"{GROUP}/sites?watch=1&resourceVersion={version}")):
        if event["type"] in ("ADDED", "MODIFIED"):
            reconcile(event["object"])


while True:
    try:
        list_and_watch()
    except OSError as error:
        print(f"starting over: {error}", flush=True)
        time.sleep(0.1)
