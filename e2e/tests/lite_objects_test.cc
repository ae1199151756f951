// kubectl-lite's commands on objects, and its test controls.

#include <map>

#include "base/file.h"
#include "e2e/tests/testing/command_line.h"

namespace skiff::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using LiteObjectsTest = CommandLineTest;

std::string SettingsManifest(std::string_view data) {
  return fmt::format("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  {}\n", data);
}

TEST_F(LiteObjectsTest, DrainLosesNoBarePodUnlessForced) {
  Lite("create -f -", "{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: a, image: a}]}}");
  EXPECT_THAT(Refusal("drain node/node-1"), HasSubstr("default/bare has no controller to replace it"));
  EXPECT_THAT(Lite("get nodes"), HasSubstr("SchedulingDisabled"));
  // In lockstep the node cannot confirm that the pod has stopped while the drain waits.
  EXPECT_THAT(Attempt("drain node-1 --force --timeout=10ms").out, HasSubstr("pod/bare evicted"));
  Lite("settle");
  EXPECT_THAT(Lite("drain node-1"), HasSubstr("node/node-1 drained"));
  Lite("uncordon node-1");
  EXPECT_THAT(Lite("get nodes"), Not(HasSubstr("SchedulingDisabled")));
}

TEST_F(LiteObjectsTest, GetPrintsAsKubectlDoes) {
  Release({"app:1"});
  Lite("clock advance 5m");
  EXPECT_EQ(Lite("get deploy"),
            "NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    2/2     2            2           5m\n");
  EXPECT_THAT(Lite("get deployments.apps web -o wide --show-labels"),
              ContainsRegex("IMAGES.*LABELS\nweb .* app:1 .* app=web\n"));
  EXPECT_THAT(Lite("get po -A -l app=web --no-headers"), StartsWith("default   web-"));
  EXPECT_THAT(Lite("get all"),
              AllOf(HasSubstr("\npod/web-"), HasSubstr("\n\nNAME"), HasSubstr("\ndeployment.apps/web ")));
  EXPECT_EQ(Lite("get Deployment/web no/node-1 -o name"), "deployment.apps/web\nnode/node-1\n");
  EXPECT_THAT(Lite("get deploy web -o yaml"),
              AllOf(StartsWith("apiVersion: apps/v1\n"), Not(HasSubstr("managedFields"))));
  EXPECT_EQ(api::ArrayAt(api::ParseJson(Lite("get pods -o json")).value(), "items").size(), 2U);
}

TEST_F(LiteObjectsTest, GetSortsNumbersByValue) {
  Lite("create deployment a --image=app --replicas=10");
  Lite("create deployment b --image=app --replicas=9");
  EXPECT_EQ(Lite("get deploy --sort-by=.spec.replicas -o jsonpath={.items[*].metadata.name}"), "b a");
}

TEST_F(LiteObjectsTest, WhatIsMissingIsSaidAndHidesNothing) {
  Release({"app:1"});
  const Outcome some = Attempt("get deploy absent web -o name");
  EXPECT_EQ(std::tie(some.status, some.out), std::tuple(1, "deployment.apps/web\n"));
  EXPECT_EQ(some.err, "Error from server (NotFound): deployments.apps \"absent\" not found\n");
  EXPECT_EQ(Attempt("get cm -l a=b").err, "No resources found in default namespace.\n");
  EXPECT_EQ(Lite("get deploy absent --ignore-not-found"), "");
  EXPECT_EQ(Refusal("get widgets"), "error: the server doesn't have a resource type \"widgets\"\n");
  EXPECT_THAT(Refusal("frobnicate --hard"), HasSubstr("unknown command \"frobnicate\""));
  EXPECT_THAT(Refusal("delete pods"), HasSubstr("Give a name, a selector or --all"));
}

TEST_F(LiteObjectsTest, ApplyAndDiffSayWhatChanges) {
  EXPECT_EQ(Lite("apply -f - --dry-run", SettingsManifest("a: x")), "configmap/settings created (server dry run)\n");
  EXPECT_EQ(Lite("apply -f -", SettingsManifest("a: x")), "configmap/settings created\n");
  EXPECT_EQ(Lite("apply -f -", SettingsManifest("a: x")), "configmap/settings unchanged\n");
  EXPECT_EQ(Lite("diff -f -", SettingsManifest("a: x")), "");
  const Outcome diff = Attempt("diff -f -", SettingsManifest("b: x"));
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.out, HasSubstr("\n data:\n-  a: x\n+  b: x\n"));
  EXPECT_EQ(Attempt("diff -f -", "kind: [").status, 2);
  EXPECT_EQ(Lite("apply -f -", SettingsManifest("b: x")), "configmap/settings configured\n");

  Lite(R"(patch cm settings -p {"data":{"b":"theirs"}})");
  EXPECT_THAT(Refusal("apply -f -", SettingsManifest("b: x")),
              AllOf(HasSubstr("STDIN:6: "), HasSubstr("--force-conflicts")));
  Lite("apply -f - --force-conflicts", SettingsManifest("b: x"));
  EXPECT_EQ(Lite("get -f - -o jsonpath={.data}", SettingsManifest("")), R"({"b":"x"})");
}

TEST_F(LiteObjectsTest, ApplyTakesOverFromClientSideApply) {
  client::Request create{client::Verb::kCreate, {"", "v1", "configmaps"}, "default"};
  create.format = client::BodyFormat::kYaml;
  create.field_manager = "kubectl-client-side-apply";
  create.body =
      R"({data: {a: x, b: x}, metadata: {name: settings, annotations: {kubectl.kubernetes.io/last-applied-configuration:
      '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"a": "x", "b": "x"}}'}}})";
  ASSERT_TRUE(Ok(cluster_.client().Do(create)));
  Lite("apply -f -", SettingsManifest("a: changed"));
  EXPECT_EQ(Lite("get cm settings -o jsonpath={.data}"), R"({"a":"changed"})");
  EXPECT_THAT(Lite("get cm settings -o jsonpath={.metadata.annotations}"), HasSubstr("changed"));
}

TEST_F(LiteObjectsTest, DiffAndDescribeKeepSecrets) {
  Lite("create secret generic key --from-literal=a=hunter2");
  const std::string changed = "{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {a: bmV3}}";
  EXPECT_THAT(Attempt("diff -f - --force-conflicts", changed).out,
              AllOf(HasSubstr("*** (after)"), Not(HasSubstr("bmV3")), Not(HasSubstr("aHVudGVy"))));
  EXPECT_THAT(Lite("describe secret key"), AllOf(HasSubstr("a:  7 bytes"), Not(HasSubstr("aHVudGVy"))));
}

TEST_F(LiteObjectsTest, EachMistakeHasItsFileLineAndFieldAndHidesNoOther) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const std::map<std::string, std::string> files = {
      {"a.yaml", "kind: [\n---\n# only a comment\n---\napiVersion: v1\nkind: Widget\n"},
      {"b.yml", SettingsManifest("a: x\ncolour: red")},
      {"c.yaml", SettingsManifest("a: x\n  b: yes")},
      {"d.yaml", SettingsManifest("a: x\n  a: y")},
      {"e.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec:\n  ports:\n  - name: a\n    port: 70000\n"},
      {"f.json",
       "\xef\xbb\xbf{\"apiVersion\": \"v1\",\r\n\"kind\": \"Namespace\", \"metadata\": {\"name\": \"good\"}}\r\n"},
      {"notes.txt", "not a manifest"},
  };
  for (const auto& [name, text] : files) WritePrivateFile(folder.path() / name, text, Durability::kUnsynced).value();
  for (const std::string command : {"create --dry-run", "apply"}) {
    const Outcome outcome = Attempt(command + " -f " + folder.path().string());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, StartsWith("namespace/good created"));
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("a.yaml: invalid YAML at line"), HasSubstr("a.yaml:6: no matches for kind \"Widget\""),
                      ContainsRegex("b.yml:7: [^\n]*colour"), ContainsRegex("c.yaml:7: [^\n]*data.b"),
                      HasSubstr("d.yaml:7: duplicate field \"data.a\""), HasSubstr("e.yaml:7: spec.ports[0].port"),
                      Not(HasSubstr("notes"))));
  }
}

TEST_F(LiteObjectsTest, EditsCheckWhatTheyAreGiven) {
  Release({"app:1"});
  EXPECT_THAT(Refusal("scale deploy web --replicas=3 --current-replicas=1"), HasSubstr("has 2 replicas, not 1"));
  EXPECT_EQ(Lite("scale deploy web --replicas=3 --current-replicas=2"), "deployment.apps/web scaled\n");
  EXPECT_EQ(cluster_.pods().List()->size(), 3U);
  EXPECT_THAT(Refusal("set image deploy/web ap=app:2"), HasSubstr("deployment.apps/web has app"));
  Lite("set image deploy web *=app:2");
  EXPECT_EQ(Image(), "app:2");
  EXPECT_THAT(Refusal("label deploy/web app=other"), HasSubstr("--overwrite"));
  Lite("label deploy/web app- tier=front");
  EXPECT_EQ(Lite("get deploy/web -o jsonpath={.metadata.labels}"), R"({"tier":"front"})");
}

TEST_F(LiteObjectsTest, DeleteWaitsAndSaysWhatHoldsAnObject) {
  Lite("create configmap a");
  Lite("create configmap b");
  Lite(R"(patch cm b -p {"metadata":{"finalizers":["example.com/hold"]}})");
  EXPECT_EQ(Lite("delete cm a"), "configmap \"a\" deleted from default namespace\n");
  EXPECT_THAT(Refusal("delete cm b --timeout=1ms"), HasSubstr("its finalizers are example.com/hold"));
  Release({"app:1"});
  Lite("delete deploy --all --cascade=orphan --wait=false");
  EXPECT_EQ(cluster_.replica_sets().List()->size(), 1U);
}

TEST_F(LiteObjectsTest, DescribeEventsAndLogsTellOfABrokenPod) {
  Release({"app:1-crash-loop"});
  EXPECT_THAT(Lite("describe deploy web"),
              AllOf(HasSubstr("2 desired | 2 updated"), HasSubstr("NewReplicaSet:"), HasSubstr("ScalingReplicaSet")));
  EXPECT_THAT(Lite("describe pod web"),
              AllOf(ContainsRegex("Controlled By: +ReplicaSet/web-"), HasSubstr("CrashLoopBackOff")));
  EXPECT_THAT(Lite("events --for deploy/web"),
              ContainsRegex("^LAST SEEN .*\n0s +Normal +ScalingReplicaSet +Deployment/web "));
  EXPECT_EQ(Lite("events --for deploy/web --types=Warning"), "");
  const std::string pod = cluster_.pods().List()->front().metadata().name();
  EXPECT_THAT(Lite("logs deploy/web"), HasSubstr("app:1-crash-loop"));
  EXPECT_THAT(Lite("logs -l app=web --prefix"), StartsWith("[pod/" + pod + "/app] "));
  EXPECT_THAT(Refusal("logs " + pod + " -c absent"), HasSubstr("absent"));
}

TEST_F(LiteObjectsTest, DescribeTellsOfCronJobsAndTheirJobs) {
  Lite("apply -f -", R"({apiVersion: batch/v1, kind: CronJob, metadata: {name: sweep}, spec: {schedule: "@hourly",
    jobTemplate: {spec: {completions: 2, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}})");
  EXPECT_THAT(Lite("describe cronjob sweep"), ContainsRegex("Schedule: +@hourly\n.*Last Schedule Time: +<unset>"));
  Lite("clock advance 61m");
  EXPECT_THAT(Lite("describe job sweep"),
              AllOf(HasSubstr("CronJob/sweep"), HasSubstr("0 Active (0 Ready) / 2 Succeeded")));
  EXPECT_THAT(Lite("why cronjob/sweep"), AllOf(HasSubstr("create job/sweep-"), HasSubstr("create pod/sweep-")));
}

TEST_F(LiteObjectsTest, DescribeTellsWhichPodsUseAClaimAndANode) {
  Lite("apply -f -", R"({apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})");
  Lite("apply -f -", R"({apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {nodeName: node-1,
    containers: [{name: a, image: a, resources: {requests: {cpu: 250m}}}, {name: b, image: b, resources: {limits: {cpu: 1}}}],
    volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}})");
  EXPECT_THAT(Lite("describe pvc data"), ContainsRegex("Requested: +1Gi\n.*Used By: +db\n"));
  EXPECT_THAT(Lite("describe node node-1"),
              ContainsRegex("default +db +1250m .*Allocated resources:.* cpu +1250m [^ ]+ +1 "));
}

TEST_F(LiteObjectsTest, DescribeTellsWhatAReplicationControllersPodsCountTowards) {
  Lite("apply -f -", R"(
{apiVersion: v1, kind: ResourceQuota, metadata: {name: room}, spec: {hard: {count/pods: 5}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
 spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}
---
{apiVersion: v1, kind: ReplicationController, metadata: {name: web},
 spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}}})");
  Lite("scale rc/web --replicas=3");
  EXPECT_THAT(Lite("describe rc web"), ContainsRegex("Selector: +app=web\nReplicas: +3 current / 3 desired"));
  EXPECT_THAT(Lite("describe quota room"), ContainsRegex("count/pods +3 +5"));
  EXPECT_THAT(Lite("describe pdb web"), ContainsRegex("disruptions: +1\nPods: +3 healthy / 2 needed / 3 total"));
  EXPECT_THAT(Lite("describe service web"), ContainsRegex("Endpoints: +[0-9.]+,[0-9.]+,[0-9.]+\n"));
  EXPECT_THAT(Lite("describe endpointslice web"), ContainsRegex("80/TCP.*true +false +web-[a-z0-9]+ +node-1 +zone-a"));
  EXPECT_THAT(Lite("describe pods"), HasSubstr("node.kubernetes.io/unreachable:NoExecute op=Exists for 300s"));
}

TEST_F(LiteObjectsTest, AutoscaleFollowsWhatTopShows) {
  Release({"app:1"});
  Lite("annotate pods --all sim.skiff/cpu=200m sim.skiff/memory=64Mi");
  EXPECT_THAT(Lite("top pods"), ContainsRegex("CPU.cores. +MEMORY.bytes.\nweb-[^ ]+ +200m +64Mi\n"));
  EXPECT_THAT(Lite("top node"), ContainsRegex("\nnode-1 +400m +[0-9]+% +128Mi "));
  EXPECT_EQ(Lite("autoscale deployment web --min=2 --max=4 --cpu=100m"),
            "horizontalpodautoscaler.autoscaling/web autoscaled\n");
  Lite("clock advance 15s");
  EXPECT_EQ(cluster_.deployments().Get("web")->spec().replicas(), 4);
  EXPECT_THAT(Lite("describe hpa web"), ContainsRegex("resource cpu: [0-9]+m / 100m"));
}

TEST_F(LiteObjectsTest, TheControlsStepBreakAndRestore) {
  Lite("snapshot save empty");
  Lite("controller pause deployment");
  Release({"app:1"});
  EXPECT_THAT(Lite("controller list"), ContainsRegex("deployment +paused +1"));
  EXPECT_THAT(Lite("controller step deployment"), HasSubstr("  create replicasets/web-"));
  Lite("controller resume deployment");
  Lite("fault add conflict --resource=deployments/scale --times=1");
  EXPECT_THAT(Lite("fault list"), ContainsRegex("conflict +. +deployments/scale"));
  EXPECT_THAT(Refusal("scale deploy/web --replicas=1"), StartsWith("Error from server (Conflict)"));
  Lite("snapshot restore empty");
  EXPECT_EQ(Lite("get all -l app=web"), "");
  EXPECT_THAT(Refusal("controller pause deploymnet"), HasSubstr("replicaset"));
  EXPECT_THAT(Refusal("clock advance -5m"), HasSubstr("-5m"));
}

TEST_F(LiteObjectsTest, UsersTextCannotDriveATerminal) {
  Lite("apply -f -", SettingsManifest(R"(a: "\e[2Jgone")"));
  for (const char* line :
       {"describe cm settings", "get cm settings -o yaml", "get cm settings -o jsonpath={.data.a}"}) {
    EXPECT_THAT(Attempt(line, "", 80).out, AllOf(HasSubstr("gone"), Not(HasSubstr("\033")))) << line;
  }
}

TEST_F(LiteObjectsTest, CompletionOffersNamesFromTheCluster) {
  Release({"app:1"});
  EXPECT_EQ(Lite("__complete rollout undo deploy/"), "deploy/web\n");
  EXPECT_EQ(Lite("__complete get pods -n kube-s"), "kube-system\n");
  EXPECT_EQ(Lite("__complete controller pause re"), "replicaset\nreplicationcontroller\n");
}

}  // namespace
}  // namespace skiff::e2e
