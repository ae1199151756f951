// Each controller, with N owners or with one owner of N. Where it can, a work makes its changes one at a time, so that
// the controller cannot take them in one pass.

#include <algorithm>

#include "e2e/bench/growth.h"
#include "e2e/bench/growth_manifests.h"
#include "e2e/bench/manifests.h"

namespace skiff::bench {
namespace {

constexpr char kHeld[] = R"(,"finalizers":["example.com/hold"])";
constexpr char kRelease[] = R"({"metadata":{"finalizers":null}})";
constexpr char kWebSelector[] = R"(,"selector":{"matchLabels":{"app":"web"}})";
constexpr char kUnboundClaim[] = R"("accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}})";

std::string AppsPath(std::string_view rest) { return Grouped("apps/v1", rest); }

// `spec` is more of its spec, and `pod` more of its pods'. They have the label app=web.
std::string Workload(std::string_view name, std::string_view spec, std::string_view pod = "") {
  return Named(name, "",
               fmt::format(R"(,"spec":{{"template":{{"metadata":{{"labels":{{"app":"web"}}}},
"spec":{{"containers":[{{"name":"a","image":"a"}}]{}}}}}{}}})",
                           pod, spec));
}

std::string Replicas(size_t count, std::string_view more = "") {
  return fmt::format(R"({},"replicas":{}{})", kWebSelector, count, more);
}

std::string LoosePod(std::string_view metadata, std::string_view spec = "") {
  return Named("p#", metadata, fmt::format(R"(,"spec":{{"containers":[{{"name":"a","image":"a"}}]{}}})", spec));
}

net::HttpRequest NodeWithRoomFor(int pods) {
  return Post(kNodesPath,
              Named("n#", R"(,"annotations":{"sim.skiff/node":"true"},"labels":{"pool":"small","host":"n#"})",
                    fmt::format(R"(,"status":{{"allocatable":{{"pods":"{}"}}}})", pods)));
}

void RollOut(Trial& trial, const std::string& path, std::string_view updated) {
  trial.Start();
  trial.Send(Patch(path, R"({"spec":{"template":{"metadata":{"labels":{"version":"2"}}}}})"));
  trial.Settle();
  trial.ExpectField(path, updated, trial.n);
}

void MeasureDeployments(Trial& trial) {
  trial.Start();
  trial.Each({Post(AppsPath("deployments"), DeploymentManifest("d#", 1)), Settling()});
  trial.ExpectItems(Core("pods"), trial.n);
}

void MeasureRolloutByOne(Trial& trial) {
  trial.Send(
      Post(AppsPath("deployments"),
           Workload("web", Replicas(trial.n, R"(,"strategy":{"rollingUpdate":{"maxSurge":1,"maxUnavailable":0}})"))));
  RollOut(trial, AppsPath("deployments/web"), "status.updatedReplicas");
}

void MeasureRolloutBehindService(Trial& trial) {
  trial.Send(Post(Core("services"), Named("web", "", R"(,"spec":{"selector":{"app":"web"},"ports":[{"port":80}]})")));
  MeasureRolloutByOne(trial);
}

void MeasureRolloutUnderBudget(Trial& trial) {
  trial.Send(Post(Grouped("policy/v1", "poddisruptionbudgets"),
                  Named("web", "", fmt::format(R"(,"spec":{{"maxUnavailable":1{}}})", kWebSelector))));
  MeasureRolloutByOne(trial);
}

// Up to N and back again.
GrowthWork ScalingByOne(std::string_view name, const std::string& path, const std::string& body) {
  return {name, 100, [=](Trial& trial) {
            trial.Send(Post(path, body));
            trial.Start();
            const net::HttpRequest scale = Patch(path + "/web/scale", R"({"spec":{"replicas":#}})");
            for (size_t step = 1; step <= 2 * trial.n; ++step) {
              trial.Send(scale, std::min(step, 2 * trial.n - step));
              trial.Settle();
              if (step == trial.n) trial.ExpectField(path + "/web", "status.readyReplicas", trial.n);
            }
          }};
}

void MeasureStatefulSet(Trial& trial) {
  trial.Start();
  const std::string claims =
      fmt::format(R"(,"volumeClaimTemplates":[{{"metadata":{{"name":"data"}},"spec":{{{}}}}}])", kUnboundClaim);
  trial.Send(Post(AppsPath("statefulsets"), Workload("web", Replicas(trial.n, claims))));
  trial.Settle();
  trial.ExpectField(AppsPath("statefulsets/web"), "status.readyReplicas", trial.n);
}

void MeasureStatefulSetRollout(Trial& trial) {
  trial.Send(Post(AppsPath("statefulsets"), Workload("web", Replicas(trial.n))));
  RollOut(trial, AppsPath("statefulsets/web"), "status.updatedReplicas");
}

void CreateDaemonSet(Trial& trial) {
  trial.Send(Post(AppsPath("daemonsets"), Workload("web", kWebSelector, R"(,"nodeSelector":{"pool":"small"})")));
}

void MeasureDaemonSet(Trial& trial) {
  CreateDaemonSet(trial);
  trial.Start();
  trial.Each({NodeWithRoomFor(1), Settling()});
  trial.ExpectField(AppsPath("daemonsets/web"), "status.numberReady", trial.n);
}

void MeasureDaemonSetRollout(Trial& trial) {
  trial.Each({NodeWithRoomFor(1)});
  CreateDaemonSet(trial);
  RollOut(trial, AppsPath("daemonsets/web"), "status.updatedNumberScheduled");
}

GrowthWork JobOfOneAtATime(std::string_view name, std::string_view mode) {
  return {name, 100, [mode](Trial& trial) {
            const std::string spec = fmt::format(R"(,"completions":{},"completionMode":"{}")", trial.n, mode);
            trial.Start();
            trial.Send(Post(Grouped("batch/v1", "jobs"), Workload("web", spec, R"(,"restartPolicy":"Never")")));
            trial.Settle();
            trial.ExpectField(Grouped("batch/v1", "jobs/web"), "status.succeeded", trial.n);
          }};
}

// Its pods are ended one at a time.
GrowthWork JobOfAllAtOnce(std::string_view name, std::string_view mode) {
  return {name, 100, [mode](Trial& trial) {
            const std::string path = Grouped("batch/v1", "jobs");
            const std::string spec =
                fmt::format(R"(,"completions":{0},"parallelism":{0},"completionMode":"{1}")", trial.n, mode);
            trial.Send(Post(kNodesPath, Named("elsewhere")));
            trial.Send(Post(path, Workload("web", spec, R"(,"restartPolicy":"Never","nodeName":"elsewhere")")));
            trial.Start();
            const api::Json pods = trial.Fetch(Get(Core("pods")));
            std::vector<std::string> names;
            for (const api::Json& pod : api::ArrayAt(pods, "items"))
              names.emplace_back(api::TextAt(pod, "metadata.name"));
            // By index, so that the Job's status, which lists those that have succeeded, stays short.
            std::ranges::sort(names, {}, [](const std::string& pod) { return std::pair(pod.size(), pod); });
            for (const std::string& pod : names) {
              trial.Send(Patch(Core("pods/" + pod + "/status"), R"({"status":{"phase":"Succeeded"}})"));
              trial.Settle();
            }
            trial.ExpectField(path + "/web", "status.succeeded", trial.n);
          }};
}

// N ReplicaSets, each of which finds its own among N pods that have no owner.
void MeasureAdoptions(Trial& trial) {
  trial.Each({Post(Core("pods"), LoosePod(R"(,"labels":{"app":"web","part":"p#","tier":"front"})"))});
  const std::string labels = R"({"app":"web","part":"p#","tier":"front"})";
  const std::string set = Filled(Workload("r#", Replicas(1)), R"({"app":"web"})", labels);
  trial.Start();
  trial.Each({Post(AppsPath("replicasets"), set), Settling()});
  trial.ExpectItems(Core("pods"), trial.n);
}

void MeasureCronJobs(Trial& trial) {
  trial.Start();
  const std::string job = Workload("job", "", R"(,"restartPolicy":"Never")");
  trial.Each({Post(Grouped("batch/v1", "cronjobs"),
                   Named("c#", "", fmt::format(R"(,"spec":{{"schedule":"* * * * *","jobTemplate":{}}})", job)))});
  trial.Advance("1m");
  trial.ExpectItems(Grouped("batch/v1", "jobs"), trial.n);
}

void MeasureAutoscalers(Trial& trial) {
  trial.Each({Post(AppsPath("deployments"), DeploymentManifest("d#", 1)),
              Post(Core("services"), LoadedService("d#", "150m"))});
  trial.Start();
  trial.Each({Post(Grouped("autoscaling/v2", "horizontalpodautoscalers"), AutoscalerManifest("d#"))});
  trial.Advance("2m");
  trial.ExpectField(AppsPath("deployments/d0"), "spec.replicas", 2);
}

GrowthWork ChainOfOwners(std::string_view name, std::string_view policy) {
  return {name, 200, [policy](Trial& trial) {
            std::string owner;
            for (size_t i = 0; i < trial.n; ++i) {
              const api::Json link = trial.Fetch(Post(Core("secrets"), Named("s#", owner)), i);
              owner = fmt::format(R"(,"ownerReferences":[{{"apiVersion":"v1","kind":"Secret","name":"s{}","uid":"{}",
"blockOwnerDeletion":true}}])",
                                  i, api::TextAt(link, "metadata.uid"));
            }
            trial.Start();
            trial.Send(Delete(Core("secrets/s0?propagationPolicy=").append(policy)));
            trial.Settle();
            trial.ExpectItems(Core("secrets"), 0);
          }};
}

void MeasureHeldDependents(Trial& trial) {
  const api::Json owner = trial.Fetch(Post(Core("secrets"), Named("owner")));
  trial.Each(
      {Post(Core("secrets"), Named("s#", fmt::format(R"({},"ownerReferences":[{{"apiVersion":"v1","kind":"Secret",
"name":"owner","uid":"{}","blockOwnerDeletion":true}}])",
                                                     kHeld, api::TextAt(owner, "metadata.uid"))))});
  trial.Start();
  trial.Send(Delete(Core("secrets/owner?propagationPolicy=Foreground")));
  trial.Each({Settling(), Patch(Core("secrets/s#"), kRelease)});
  trial.Settle();
  trial.ExpectItems(Core("secrets"), 0);
}

void MeasureNamespaces(Trial& trial) {
  trial.Start();
  trial.Each({Post(kNamespacesPath, Named("n#", R"(,"labels":{"made":"yes"})")), Settling()});
  trial.Each({Delete(std::string(kNamespacesPath) + "/n#"), Settling()});
  trial.ExpectItems(std::string(kNamespacesPath) + "?labelSelector=made", 0);
}

void MeasureHeldNamespace(Trial& trial) {
  const std::string path = std::string(kNamespacesPath) + "/doomed";
  trial.Send(Post(kNamespacesPath, Named("doomed")));
  trial.Each({Post(path + "/secrets", Named("s#", kHeld))});
  trial.Start();
  trial.Send(Delete(path));
  trial.Each({Settling(), Patch(path + "/secrets/s#", kRelease)});
  trial.Settle();
  trial.ExpectItems(std::string(kNamespacesPath) + "?fieldSelector=metadata.name%3Ddoomed", 0);
}

void MeasureHeldDefinition(Trial& trial) {
  trial.Send(Post(kDefinitionsPath, WidgetDefinition()));
  trial.Each({Post(kWidgetsPath, Widget("w#", kHeld))});
  trial.Start();
  trial.Send(Delete(std::string(kDefinitionsPath) + "/widgets.example.com"));
  trial.Each({Patch(std::string(kWidgetsPath) + "/w#", kRelease), Settling()});
  trial.ExpectItems(kDefinitionsPath, 0);
}

void MeasureEvents(Trial& trial) {
  trial.Start();
  trial.Each({Post(Core("events"),
                   Named("e#", "", R"(,"involvedObject":{"kind":"Pod","namespace":"default","name":"web"})"))});
  trial.Advance("2h");
  trial.ExpectItems(Core("events"), 0);
}

GrowthWork NodesForWaitingPods(std::string_view name, std::string_view spec) {
  return {name, 100, [spec](Trial& trial) {
            trial.Each({Post(Core("pods"), LoosePod("", spec))});
            trial.Start();
            trial.Each({NodeWithRoomFor(1), Settling()});
            trial.ExpectItems(Core("pods?fieldSelector=status.phase%3DPending"), 0);
          }};
}

// One pod for each of N nodes.
GrowthWork PodsForNodes(std::string_view name, std::string_view selector) {
  return {
      name, 100, [selector](Trial& trial) {
        trial.Each({NodeWithRoomFor(10)});
        trial.Start();
        trial.Each({Post(Core("pods"), LoosePod("", fmt::format(R"(,"nodeSelector":{{{}}})", selector))), Settling()});
        trial.ExpectItems(Core("pods?fieldSelector=status.phase%3DPending"), 0);
      }};
}

// It wants twice the pods that the nodes have room for.
void MeasureDeploymentOverNodes(Trial& trial) {
  trial.Each({NodeWithRoomFor(2)});
  trial.Start();
  trial.Send(
      Post(AppsPath("deployments"), Workload("web", Replicas(4 * trial.n), R"(,"nodeSelector":{"pool":"small"})")));
  trial.Settle();
  trial.ExpectField(AppsPath("deployments/web"), "status.readyReplicas", 2 * trial.n);
}

void MeasureNodesBesideServices(Trial& trial) {
  trial.Each(
      {Post(Core("services"), LoadedService("s#", "1")), Post(Core("pods"), LoosePod(R"(,"labels":{"app":"s#"})"))});
  trial.Start();
  trial.Each({NodeWithRoomFor(1), Settling()});
  trial.ExpectItems(std::string(kNodesPath) + "?labelSelector=pool", trial.n);
}

void MeasureFailingNodes(Trial& trial) {
  trial.Each({NodeWithRoomFor(1), Post(Core("pods"), LoosePod("", R"(,"nodeName":"n#")"))});
  trial.Start();
  const std::string node = std::string(kNodesPath) + "/n#";
  trial.Each({Patch(node, R"({"metadata":{"annotations":{"sim.skiff/fault":"down"}}})"), Settling()});
  trial.Advance("7m");
  trial.Each({Delete(node), Settling()});
  trial.Advance("1m");
  trial.ExpectItems(Core("pods"), 0);
}

// Each claim passes over the volumes that are too small, or that it does not select.
void MeasureStaticVolumes(Trial& trial) {
  const auto volume = [](std::string_view name, std::string_view size) {
    return Post("/api/v1/persistentvolumes", Named(name, R"(,"labels":{"disk":"d#"})",
                                                   fmt::format(R"(,"spec":{{"accessModes":["ReadWriteOnce"],
"capacity":{{"storage":"{}"}},"hostPath":{{"path":"/a"}}}})",
                                                               size)));
  };
  const auto claim = [](std::string_view name, std::string_view selector) {
    return Post(Core("persistentvolumeclaims"),
                Named(name, "", fmt::format(R"(,"spec":{{"storageClassName":"",{}{}}})", kUnboundClaim, selector)));
  };
  trial.Start();
  trial.Each({volume("small#", "1Mi"), volume("fitting#", "1Gi"), volume("large#", "2Gi")});
  trial.Each({claim("any#", ""), Settling()});
  for (size_t item = trial.n; item-- > 0;) {
    trial.Send(claim("own#", R"(,"selector":{"matchLabels":{"disk":"d#"}})"), item);
    trial.Settle();
  }
  const api::Json last = trial.Fetch(Get(Core("persistentvolumeclaims/own0")));
  trial.Expect(api::TextAt(last, "spec.volumeName") == "large0", "the last claim to be bound");
}

void MeasureEndpoints(Trial& trial) {
  trial.Start();
  trial.Each({Post(Core("services"), LoadedService("s#", "1")),
              Post(Core("pods"), LoosePod(R"(,"labels":{"app":"s#"})")), Settling()});
  trial.ExpectItems(Core("endpoints?fieldSelector=metadata.name!%3Dkubernetes"), trial.n);
}

void MeasureBudgets(Trial& trial) {
  const std::string path = Grouped("policy/v1", "poddisruptionbudgets");
  trial.Start();
  trial.Each({Post(path, Named("b#", "", R"(,"spec":{"minAvailable":1,
"selector":{"matchExpressions":[{"key":"app","operator":"In","values":["a#"]}]}})")),
              Post(Core("pods"), LoosePod(R"(,"labels":{"app":"a#"})")), Settling()});
  trial.ExpectField(path + "/b0", "status.currentHealthy", 1);
}

void MeasureServiceAccounts(Trial& trial) {
  trial.Start();
  trial.Each({Post(Core("serviceaccounts"), Named("a#")),
              Post(Core("secrets"), Named("t#", R"(,"annotations":{"kubernetes.io/service-account.name":"a#"})",
                                          R"(,"type":"kubernetes.io/service-account-token")")),
              Settling()});
  trial.Each({Delete(Core("serviceaccounts/a#")), Settling()});
  trial.ExpectItems(Core("secrets"), 0);
}

void MeasureQuota(Trial& trial) {
  trial.Send(Post(Core("resourcequotas"), Named("q", "", R"(,"spec":{"hard":{"pods":"1000000"}})")));
  trial.Start();
  trial.Each({Post(Core("pods"), LoosePod("")), Settling()});
  trial.Each({Delete(Core("pods/p#")), Settling()});
  trial.Expect(api::TextAt(trial.Fetch(Get(Core("resourcequotas/q"))), "status.used.pods") == "0",
               "no pod to be charged");
}

// They are signed, and later expire.
void MeasureSigningRequests(Trial& trial) {
  constexpr std::string_view kRequestForAda =
      "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlISU1IQUNBUUF3RGpFTU1Bb0dBMVVFQXd3RFlXUmhNRmt3RXdZSEtvWkl6"
      "ajBDQVFZSUtvWkl6ajBEQVFjRApRZ0FFcHlBa2hDc2hQVmE5YXB2d2NQVG1oOVFTN0wxTkh5WlR3enErTkhNaGdKQTF4dDZtOE1UL3BzY2JE"
      "MXh3Cndqd2hmbFBNWk9MRkJuaXozekVCazFObU5hQUFNQW9HQ0NxR1NNNDlCQU1DQTBnQU1FVUNJUURHR3Z6ZFg4T3YKN2ZqL0ZqTUxrdXpZ"
      "L3dWS0M2SDdTdnVJZUNaY3Bpb1RWd0lnUWJFc3E1UFllWkd5VzYyRFZqMnkxUWpUUCtnSApVODQvNzJoSG1yRi95QkE9Ci0tLS0tRU5EIENF"
      "UlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=";
  const std::string path = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
  const std::string spec = fmt::format(R"(,"spec":{{"signerName":"kubernetes.io/kube-apiserver-client",
"usages":["client auth"],"request":"{}"}})",
                                       kRequestForAda);
  trial.Start();
  trial.Each({Post(path, Named("r#", "", spec)),
              Patch(path + "/r#/approval", R"({"status":{"conditions":[{"type":"Approved","status":"True"}]}})"),
              Settling()});
  trial.Advance("2h");
  trial.ExpectItems(path, 0);
}

void MeasureApiServices(Trial& trial) {
  trial.Start();
  trial.Each({Post("/apis/apiregistration.k8s.io/v1/apiservices",
                   Named("v1.g#.example.com", "", R"(,"spec":{"group":"g#.example.com","version":"v1",
"groupPriorityMinimum":1,"versionPriority":1,"service":{"namespace":"default","name":"absent#"}})")),
              Settling()});
}

}  // namespace

std::vector<GrowthWork> ControllerGrowthWorks() {
  return {
      {"deployments", 50, MeasureDeployments},
      {"rollout", 100, MeasureRolloutByOne},
      {"rollout-behind-service", 100, MeasureRolloutBehindService},
      {"rollout-under-budget", 100, MeasureRolloutUnderBudget},
      ScalingByOne("replicaset", AppsPath("replicasets"), Workload("web", Replicas(0))),
      ScalingByOne("replicationcontroller", Core("replicationcontrollers"), Workload("web", R"(,"replicas":0)")),
      ScalingByOne("statefulset-scaling", AppsPath("statefulsets"), Workload("web", Replicas(0))),
      {"statefulset", 100, MeasureStatefulSet},
      {"statefulset-rollout", 100, MeasureStatefulSetRollout},
      {"daemonset", 100, MeasureDaemonSet},
      {"daemonset-rollout", 100, MeasureDaemonSetRollout},
      JobOfOneAtATime("job", "NonIndexed"),
      JobOfOneAtATime("job-indexed", "Indexed"),
      JobOfAllAtOnce("parallel-job", "NonIndexed"),
      JobOfAllAtOnce("parallel-job-indexed", "Indexed"),
      {"adoptions", 100, MeasureAdoptions},
      {"cronjobs", 50, MeasureCronJobs},
      {"autoscalers", 50, MeasureAutoscalers},
      ChainOfOwners("owner-chain", "Background"),
      ChainOfOwners("owner-chain-foreground", "Foreground"),
      {"held-dependents", 200, MeasureHeldDependents},
      {"namespaces", 100, MeasureNamespaces},
      {"held-namespace", 200, MeasureHeldNamespace},
      {"held-definition", 200, MeasureHeldDefinition},
      {"events", 300, MeasureEvents},
      NodesForWaitingPods("nodes-for-waiting-pods", R"(,"nodeSelector":{"pool":"small"})"),
      NodesForWaitingPods("nodes-for-pinned-pods", R"(,"nodeSelector":{"host":"n#"})"),
      NodesForWaitingPods("nodes-for-affine-pods", R"(,"affinity":{"nodeAffinity":{
"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[
{"key":"host","operator":"In","values":["n#"]}]}]}}})"),
      PodsForNodes("pods-for-nodes", R"("pool":"small")"),
      PodsForNodes("pinned-pods-for-nodes", R"("host":"n#","pool":"small")"),
      {"deployment-over-nodes", 100, MeasureDeploymentOverNodes},
      {"nodes-beside-services", 100, MeasureNodesBesideServices},
      {"failing-nodes", 50, MeasureFailingNodes},
      {"volumes-and-claims", 100, MeasureStaticVolumes},
      {"endpoints", 100, MeasureEndpoints},
      {"budgets", 100, MeasureBudgets},
      {"service-accounts", 100, MeasureServiceAccounts},
      {"quota", 100, MeasureQuota},
      {"signing-requests", 50, MeasureSigningRequests},
      {"api-services", 100, MeasureApiServices},
  };
}

}  // namespace skiff::bench
