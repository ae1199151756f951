#include <gmock/gmock.h>
#include <sys/fsuid.h>

#include <filesystem>
#include <string>
#include <thread>

#include "base/text.h"
#include "containers/engine/folders.h"
#include "containers/node.h"
#include "e2e/containers/testing/container_cluster.h"
#include "proto/authentication/v1/authentication.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"

namespace skiff::e2e {
namespace {

class ContainerVolumes : public ContainerCluster {
 protected:
  void ApplyClaim(std::string_view name, std::string_view spec = "") {
    Apply(
        fmt::format("{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {}}}, spec: {{"
                    "accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}, {}}}}}",
                    name, spec));
  }

  void ApplyVolume(std::string_view name, std::string_view spec) {
    Apply(
        fmt::format("{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {}}}, spec: {{"
                    "accessModes: [ReadWriteOnce], capacity: {{storage: 1Gi}}, {}}}}}",
                    name, spec));
    ApplyClaim(name, fmt::format("storageClassName: '', volumeName: {}", name));
  }

  client::Typed<core::v1::PersistentVolume> volumes() { return cluster_->Objects<core::v1::PersistentVolume>(); }
  std::string VolumeOf(const std::string& claim) { return cluster_->claims().Get(claim)->spec().volume_name(); }

  // Whom the API takes the token for, or why it does not.
  std::string Review(const std::string& token, const std::string& audience = "") {
    authentication::v1::TokenReview review;
    review.mutable_spec()->set_token(token);
    if (!audience.empty()) review.mutable_spec()->add_audiences(audience);
    const auto status = cluster_->Objects<authentication::v1::TokenReview>().Create(review)->status();
    return status.authenticated() ? status.user().username() : status.error();
  }

  // What a Job gets for its SQL, through the Service's name.
  std::string Query(std::string_view sql) {
    const std::string name = fmt::format("query-{}", ++queries_);
    Apply(fmt::format(R"({{apiVersion: batch/v1, kind: Job, metadata: {{name: {}}}, spec: {{template: {{spec: {{
        restartPolicy: Never, containers: [{{name: psql, image: "localhost/postgres:1", command: [sh, -c,
        'until pg_isready -q -h db -U nobody; do sleep 0.1; done; psql -qAt -h db -U nobody postgres -c "{}"']}}]}}}}}}}})",
                      name, sql));
    EXPECT_TRUE(Soon([&] { return cluster_->jobs().Get(name)->status().succeeded() == 1; }));
    return LogOf(cluster_->pods().List("job-name=" + name)->at(0).metadata().name(), {});
  }

  void ApplyPostgres(int connections) {
    Apply(fmt::format(R"(
apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: db}}
spec:
  serviceName: db
  selector: {{matchLabels: {{app: db}}}}
  volumeClaimTemplates:
  - {{metadata: {{name: data}}, spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}
  template:
    metadata: {{labels: {{app: db}}}}
    spec:
      securityContext: {{runAsUser: 65534, fsGroup: 65534, fsGroupChangePolicy: OnRootMismatch}}
      containers:
      - name: postgres
        image: localhost/postgres:1
        env: [{{name: PGDATA, value: /data/pg}}]
        volumeMounts: [{{name: data, mountPath: /data}}]
        command: [sh, -ec]
        args:
        - cd /usr/lib/postgresql/*/bin;
          [ -d $PGDATA ] || {{ ./initdb --no-sync && echo host all all all trust >>$PGDATA/pg_hba.conf; }};
          exec ./postgres -h '*' -k /tmp -N {} -c fsync=off -c jit=off
        readinessProbe: {{exec: {{command: [pg_isready, -h, /tmp]}}, periodSeconds: 1, timeoutSeconds: 30}}
)",
                      connections));
  }

  ::testing::AssertionResult PostgresRunsWith(int connections) {
    return Soon([&] {
      const core::v1::Pod pod = cluster_->pods().Get("db-0").value_or({});
      return pod.status().container_statuses_size() == 1 && pod.status().container_statuses(0).ready() &&
             pod.spec().containers(0).args(0).find(fmt::format("-N {}", connections)) != std::string::npos;
    });
  }

  containers::NodeOptions NodeOptions() const {
    return {engine_.host(), engine().List({})->at(0).labels.at(containers::kClusterLabel), data_.path()};
  }

  int queries_ = 0;
};

TEST_P(ContainerVolumes, ARowInPostgresSurvivesItsPodARolloutARollbackAndARestart) {
  engine_
      .Run(
          "pg=$(cd $unpacked; echo usr/lib/postgresql/*); image localhost/postgres:1 /$pg/bin/{psql,pg_isready} "
          "$(for part in $pg/bin/{postgres,initdb} $pg/lib/{plpgsql,dict_snowball}.so usr/share/postgresql; do "
          "echo $unpacked/$part=/$part; done)")
      .value();
  Apply("{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 5432}]}}");
  ApplyPostgres(20);
  ASSERT_TRUE(PostgresRunsWith(20)) << LogOf("db-0", {});
  ASSERT_EQ(Query("create table answers as select 42 answer"), "");
  constexpr std::string_view kRead =
      "select answer, setting from answers, pg_settings where name = ''max_connections''";

  ASSERT_TRUE(SoonDeleted("db-0"));
  EXPECT_EQ(Query(kRead), "42|20\n");

  ApplyPostgres(30);
  ASSERT_TRUE(PostgresRunsWith(30));
  EXPECT_EQ(Query(kRead), "42|30\n");

  client::Request undo = cluster_->stateful_sets().About(client::Verb::kCreate, "db", "rollback");
  undo.format = client::BodyFormat::kJson;
  undo.body = R"({"name": "db", "rollbackTo": {"revision": 0}})";
  cluster_->client().Do(undo).value();
  ASSERT_TRUE(PostgresRunsWith(20));
  EXPECT_EQ(Query(kRead), "42|20\n");

  StartCluster(NodeKind::kContainers);
  EXPECT_EQ(Query(kRead), "42|20\n");
  EXPECT_EQ(ContainerOf("db-0").restart_count(), 0);

  // As `skiff down` does.
  const containers::NodeOptions options = NodeOptions();
  cluster_.reset();
  containers::RemoveContainers(options).value();
  StartCluster(NodeKind::kContainers);
  EXPECT_EQ(Query(kRead), "42|20\n");
}

TEST_P(ContainerVolumes, ClaimsFollowTheirReclaimPolicy) {
  const std::filesystem::path local = data_.path() / "local";
  const std::filesystem::path host = data_.path() / "host";
  std::filesystem::create_directory(local);
  ApplyClaim("deleted");
  ApplyClaim("retained");
  ApplyVolume("host", fmt::format("hostPath: {{path: {}}}", host.string()));
  ApplyVolume("local",
              fmt::format("local: {{path: {}}}, nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: "
                          "[{{key: kubernetes.io/hostname, operator: Exists}}]}}]}}}}",
                          local.string()));
  ApplyPod(
      "writer", "for folder in /v/*; do echo $folder >$folder/file; done; stat -c \"%n %g\" /v/*/file",
      R"(volumeMounts: [{name: deleted, mountPath: /v/deleted}, {name: retained, mountPath: /v/retained, subPath: a/b},
              {name: host, mountPath: /v/host}, {name: local, mountPath: /v/local}, {name: scratch, mountPath: /v/scratch}])",
      R"(restartPolicy: Never, securityContext: {fsGroup: 77}, volumes: [
              {name: deleted, persistentVolumeClaim: {claimName: deleted}},
              {name: retained, persistentVolumeClaim: {claimName: retained}},
              {name: host, persistentVolumeClaim: {claimName: host}}, {name: local, persistentVolumeClaim: {claimName: local}},
              {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {
                  accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}])");
  ASSERT_TRUE(Soon([&] { return StatusOf("writer").phase() == "Succeeded"; }));
  EXPECT_EQ(LogOf("writer", {}),
            "/v/deleted/file 77\n/v/host/file 0\n/v/local/file 77\n/v/retained/file 77\n/v/scratch/file 77\n");
  const std::string retained = VolumeOf("retained");
  volumes().Patch(retained, R"({"spec": {"persistentVolumeReclaimPolicy": "Retain"}})").value();
  EXPECT_EQ(ReadFile(data_.path() / "volumes" / VolumeOf("deleted") / "file").value_or(""), "/v/deleted\n");

  // The data goes even if the claim does while this node is away.
  ASSERT_TRUE(SoonDeleted("writer"));
  StartCluster(NodeKind::kNone);
  for (const char* claim : {"deleted", "retained", "host", "local"}) cluster_->claims().Delete(claim).value();
  ASSERT_TRUE(Soon([&] { return cluster_->claims().List()->empty(); }));
  StartCluster(NodeKind::kContainers);
  ASSERT_TRUE(Soon([&] { return volumes().List()->size() == 3; }));
  EXPECT_EQ(engine_.Run(fmt::format("ls {}/volumes", data_.path().string())).value(), retained + "\n");
  EXPECT_EQ(ReadFile(host / "file").value_or("") + ReadFile(local / "file").value_or(""), "/v/host\n/v/local\n");

  volumes().Patch(retained, R"({"spec": {"claimRef": null}})").value();
  ApplyClaim("again", "volumeName: " + retained);
  ApplyPod("reader", "cat /data/a/b/file; touch /data/new 2>&- || echo refused",
           "volumeMounts: [{name: data, mountPath: /data}]",
           "restartPolicy: Never, volumes: [{name: data, persistentVolumeClaim: {claimName: again, readOnly: true}}]");
  ASSERT_TRUE(Soon([&] { return StatusOf("reader").phase() == "Succeeded"; }));
  EXPECT_EQ(LogOf("reader", {}), "/v/retained\nrefused\n");
}

TEST_P(ContainerVolumes, WhatOtherUsersWroteIsSharedAndRemovedWithoutRoot) {
  ASSERT_TRUE(Soon([&] { return !engine().List({})->empty(); }));
  const containers::Runtime runtime = containers::Runtime::Open(NodeOptions()).value();
  const std::filesystem::path folder = engine_.folder() / "volume";
  engine_
      .Run(
          "cd $folder; chmod 777 . socket; touch outside; chmod 600 outside; mkdir -p volume/a/b; "
          "touch volume/a/b/{1..200}; ln -s $folder/outside volume/link; chown -hR 999:999 volume; chmod -R go= "
          "volume; cd -")
      .value();
  // A thread that has nobody's rights over files.
  const auto as_nobody = [](const std::function<Result<>()>& work) {
    Result<> outcome;
    std::jthread([&] {
      setfsuid(65534);
      outcome = work();
    }).join();
    return outcome.ok() ? "" : outcome.error().message;
  };
  EXPECT_EQ(as_nobody([&] { return containers::ShareFolder(runtime, folder, 77); }), "");
  EXPECT_EQ(engine_.Run("stat -c '%u %g %a' $folder/{volume/{.,a/b,a/b/200},outside}").value(),
            "999 77 2770\n999 77 2770\n999 77 660\n0 0 600\n");
  EXPECT_EQ(as_nobody([&] { return containers::RemoveFolder(runtime, folder); }), "");
  EXPECT_FALSE(std::filesystem::exists(folder));
  EXPECT_TRUE(std::filesystem::exists(engine_.folder() / "outside"));
  EXPECT_EQ(engine().List({})->size(), 1u) << "only the gateway";
}

TEST_P(ContainerVolumes, MountsNestInThoseThatShowObjectsAndFsGroupOpensThem) {
  Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: 'red '}}");
  Apply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: 'hunter2 '}}");
  ApplyPod("nested", fmt::format("cat /app/conf/login/password; echo; {}", kIdle),
           R"(securityContext: {readOnlyRootFilesystem: true},
      volumeMounts: [{name: pod, mountPath: /app/conf/login/pod}, {name: settings, mountPath: /app/},
          {name: login, mountPath: /app/conf/login}, {name: login, mountPath: /app/key, subPath: password},
          {name: scratch, mountPath: /app/conf/login/pod/tmp}])",
           R"(securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}, volumes: [
          {name: settings, configMap: {name: settings}}, {name: login, secret: {secretName: login, defaultMode: 256}},
          {name: pod, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}},
          {name: scratch, emptyDir: {}}])");
  ASSERT_TRUE(Soon([&] { return LogOf("nested", {}) == "hunter2 \n"; }));
  Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: 'blue '}}");
  EXPECT_TRUE(Soon([&] { return RunIn("nested", "cat /app/colour") == "blue "; }));
  EXPECT_EQ(RunIn("nested",
                  "cd /app; cat key conf/login/pod/name; cd conf/login; touch pod/tmp/new; "
                  "stat -c ' %g %a' password pod/tmp/new"),
            "hunter2 nested 2000 440\n 2000 644\n");
}

TEST_P(ContainerVolumes, ATokenIsBoundToItsPodAndReplacedBeforeItExpires) {
  Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}");
  ApplyPod(
      "holder", kIdle, "volumeMounts: [{name: vault, mountPath: /vault}]",
      R"(serviceAccountName: robot, securityContext: {runAsUser: 1000}, volumes: [{name: vault, projected: {sources:
              [{serviceAccountToken: {path: token, audience: vault, expirationSeconds: 600}}]}}])");
  ApplyPod("without", kIdle, "", "automountServiceAccountToken: false");
  ASSERT_TRUE(SoonReady("holder"));
  ASSERT_TRUE(SoonReady("without"));
  EXPECT_EQ(RunIn("without", "ls /var/run/secrets/kubernetes.io 2>&-"), "");
  const std::string robot = "system:serviceaccount:default:robot";
  const std::string injected = RunIn("holder", "cat /var/run/secrets/kubernetes.io/serviceaccount/token");
  const std::string first = RunIn("holder", "cat /vault/token");
  EXPECT_EQ(RunIn("holder", "cat /var/run/secrets/kubernetes.io/serviceaccount/namespace"), "default");
  EXPECT_EQ(Review(injected), robot);
  EXPECT_EQ(Review(first, "vault"), robot);
  EXPECT_EQ(Review(first), "the token is meant for other audiences");

  // Two seconds short of four fifths of its life.
  cluster_->controls().Advance(std::chrono::seconds(478)).value();
  cluster_->pods().Patch("holder", R"({"metadata": {"labels": {"clock": "advanced"}}})").value();
  ASSERT_TRUE(Soon([&] { return RunIn("holder", "cat /vault/token") != first; }));
  EXPECT_EQ(Review(first, "vault"), robot);
  cluster_->controls().Advance(std::chrono::seconds(200)).value();
  EXPECT_EQ(Review(first, "vault"), "service account token has expired");
  EXPECT_EQ(Review(RunIn("holder", "cat /vault/token"), "vault"), robot);

  cluster_->controls().Advance(std::chrono::hours(1)).value();
  EXPECT_EQ(Review(injected), robot) << "for a program that reads it only once";
  ASSERT_TRUE(SoonDeleted("holder"));
  EXPECT_EQ(Review(injected), "the token's Pod no longer exists");
}

SKIFF_ON_EACH_ENGINE(ContainerVolumes);

}  // namespace
}  // namespace skiff::e2e
