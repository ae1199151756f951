"""Deploys a release, breaks it and rolls it back, over gRPC. Run ./generate first."""

import base64
import os

import grpc
import yaml
from proto.apps.v1.deployment_pb2 import Deployment, DeploymentRollback, RollbackConfig
from proto.rpc.controls_pb2 import SettleRequest
from proto.rpc.controls_pb2_grpc import ControlStub
from proto.rpc.workloads_pb2 import DeploymentRequest, GetRequest, RollbackRequest, WatchRequest
from proto.rpc.workloads_pb2_grpc import DeploymentsStub


def connect(kubeconfig):
    with open(kubeconfig) as file:
        config = yaml.safe_load(file)
    cluster = config["clusters"][0]["cluster"]
    [address] = [found["extension"]["grpcAddress"] for found in cluster["extensions"] if found["name"] == "skiff"]
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(base64.b64decode(cluster["certificate-authority-data"])),
        grpc.access_token_call_credentials(config["users"][0]["user"]["token"]))
    return grpc.secure_channel(address, credentials, [("grpc.enable_http_proxy", 0)])


def release(image):
    web = Deployment(metadata={"name": "web"})
    web.spec.replicas = 3
    web.spec.selector.match_labels["app"] = "web"
    web.spec.template.metadata.labels["app"] = "web"
    web.spec.template.spec.containers.add(name="app", image=image)
    return DeploymentRequest(object=web)


def describe(web):
    status = web.status
    return f"{web.spec.template.spec.containers[0].image}: {status.available_replicas} of {status.replicas} available"


def main():
    with connect(os.environ["KUBECONFIG"]) as channel:
        deployments, control = DeploymentsStub(channel), ControlStub(channel)
        for write, image in [(deployments.Create, "app:1"), (deployments.Update, "app:2-crash-loop")]:
            write(release(image))
            control.Settle(SettleRequest())
            print(describe(deployments.Get(GetRequest(name="web"))))

        try:
            deployments.Rollback(RollbackRequest(rollback={"name": "web", "rollback_to": {"revision": 9}}))
        except grpc.RpcError as error:
            print(f"{error.code().name}: {error.details()}")

        rollback = DeploymentRollback(name="web", rollback_to=RollbackConfig(last_healthy=True))
        start = deployments.Rollback(RollbackRequest(rollback=rollback)).metadata.resource_version
        for event in deployments.Watch(WatchRequest(namespace="default", resource_version=start), timeout=30):
            if event.object.status.replicas == event.object.status.updated_replicas == 3:
                print(f"rolled back to {describe(event.object)}")
                break


if __name__ == "__main__":
    main()
