from urllib.error import HTTPError

import pytest

DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"


def deploy(cluster, image, annotations=None):
    labels = {"app": "web"}
    pod = {"metadata": {"labels": labels, "annotations": annotations or {}},
           "spec": {"containers": [{"name": "app", "image": image}]}}
    cluster.request("POST", DEPLOYMENTS, {
        "metadata": {"name": "web"},
        "spec": {"replicas": 3, "selector": {"matchLabels": labels}, "template": pod}})


def status(cluster):
    return cluster.request("GET", f"{DEPLOYMENTS}/web")["status"]


def test_slow_pods_turn_available_when_their_time_comes(cluster):
    deploy(cluster, "app:1", {"sim.skiff/ready-after": "5m"})
    cluster.advance("4m59s")
    assert "availableReplicas" not in status(cluster)
    cluster.advance("1s")
    assert status(cluster)["availableReplicas"] == 3


def test_a_broken_image_misses_the_progress_deadline(cluster):
    deploy(cluster, "app:1-image-pull")
    cluster.advance("11m")
    assert "ProgressDeadlineExceeded" in [condition["reason"] for condition in status(cluster)["conditions"]]


def test_a_write_can_succeed_although_its_reply_is_lost(cluster):
    cluster.request("POST", "/skiff/v1/faults", {"verb": "create", "resource": "deployments", "effect": "lost-reply"})
    with pytest.raises(HTTPError, match="504"):
        deploy(cluster, "app:1")
    cluster.settle()
    assert status(cluster)["availableReplicas"] == 3
