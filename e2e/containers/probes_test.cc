#include <gmock/gmock.h>

#include <string>

#include "e2e/containers/testing/container_cluster.h"

namespace skiff::e2e {
namespace {

using ContainerProbes = ContainerCluster;

TEST_P(ContainerProbes, ThoseThatExecLeaveNothingBehind) {
  // The readiness probe passes three times, and then hangs.
  ApplyPod("probed", kIdle,
           R"yaml(workingDir: /tmp, env: [{name: WHO, value: probe}], securityContext: {runAsUser: 1000},
      livenessProbe: {exec: {command: [absent]}, failureThreshold: 999},
      readinessProbe: {periodSeconds: 1, failureThreshold: 1, exec: {command: [sh, -c, "echo $WHO $(WHO) `id -u` >>runs;
          [ `wc -l <runs` -le 3 ] || { sleep 777; false; }"]}})yaml");
  ASSERT_TRUE(SoonReady("probed"));
  EXPECT_TRUE(SoonAnEventSays("Liveness probe failed: the command exited with 127: cannot start it: No such file"));
  const std::string id(containers::EngineIdOf(ContainerOf("probed").container_id()));
  const auto execs = [&] { return engine_.Run("engine inspect --format '{{len .ExecIDs}}' " + id).value(); };
  ASSERT_TRUE(SoonAnEventSays("Readiness probe failed: the command timed out"));
  EXPECT_EQ(execs(), "2\n") << "one for each probe";
  EXPECT_TRUE(Soon(
      [&] { return !ContainerOf("probed").ready() && RunIn("probed", "sed -n 6p runs") == "probe probe 1000\n"; }));
  EXPECT_THAT(RunIn("probed", "ps | grep -c ' sleep 77[7]$'"), ::testing::AnyOf("0\n", "1\n"));

  // It carries on when its own process has been killed.
  RunIn("probed", "rm runs; killall -9 skiff-exec");
  EXPECT_TRUE(SoonReady("probed"));
}

TEST_P(ContainerProbes, ThoseOfGrpcAskTheHealthService) {
  engine_.Run("image localhost/etcd:1 etcd").value();
  Apply(R"(
apiVersion: v1
kind: Pod
metadata: {name: etcd}
spec:
  containers:
  - name: etcd
    image: localhost/etcd:1
    command: [etcd, --data-dir=/tmp/data, "--listen-client-urls=http://0.0.0.0:2379", "--advertise-client-urls=http://etcd:2379"]
    startupProbe: {grpc: {port: 2379}, periodSeconds: 1, failureThreshold: 90}
    readinessProbe: {grpc: {port: 2379}, timeoutSeconds: 30}
    livenessProbe: {grpc: {port: 2379, service: absent}, periodSeconds: 1, failureThreshold: 999}
)");
  EXPECT_TRUE(SoonReady("etcd"));
  EXPECT_TRUE(SoonAnEventSays("Liveness probe failed: health rpc probe failed with code 5: unknown service"));
}

SKIFF_ON_EACH_ENGINE(ContainerProbes);

}  // namespace
}  // namespace skiff::e2e
