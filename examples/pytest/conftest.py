"""A `cluster` fixture: one skiff for the whole run, put back as it started before each test."""

import base64
import json
import ssl
import subprocess
import time
import urllib.request

import pytest
import yaml


class Cluster:
    """Enough of a client for these tests. Any Kubernetes client can be given `kubeconfig` instead."""

    def __init__(self, kubeconfig):
        self.kubeconfig = kubeconfig
        config = yaml.safe_load(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        self._server = cluster["server"]
        self._token = config["users"][0]["user"]["token"]
        tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                                   urllib.request.HTTPSHandler(context=tls))

    def request(self, method, path, body=None):
        """Returns the reply's JSON, or raises urllib.error.HTTPError."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(urllib.request.Request(self._server + path, data, headers, method=method)) as reply:
            return json.load(reply)

    def settle(self):
        """Returns once the controllers have nothing left to do."""
        self.request("POST", "/skiff/v1/settle")

    def advance(self, duration):
        self.request("POST", "/skiff/v1/clock/advance", {"by": duration})


@pytest.fixture(scope="session")
def skiff(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skiff")
    command = ["skiff", "up", "--data-dir", folder, "--storage=memory", "--clock=manual", "--port=0", "--grpc-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            # The kubeconfig is written last: once it is there, the cluster serves.
            while not (folder / "kubeconfig").exists():
                assert process.poll() is None, "skiff did not start"
                time.sleep(0.005)
            cluster = Cluster(folder / "kubeconfig")
            cluster.settle()
            cluster.request("PUT", "/skiff/v1/snapshots/clean")
            yield cluster
        finally:
            process.terminate()


@pytest.fixture
def cluster(skiff):
    skiff.request("DELETE", "/skiff/v1/faults")
    skiff.request("POST", "/skiff/v1/snapshots/clean/restore")
    return skiff
