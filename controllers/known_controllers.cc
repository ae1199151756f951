#include "controllers/known_controllers.h"

#include <fmt/ranges.h>

#include <vector>

#include "base/text.h"
#include "controllers/apiservice/controller.h"
#include "controllers/autoscaler/controller.h"
#include "controllers/certificates/controller.h"
#include "controllers/cronjob/controller.h"
#include "controllers/daemonset/controller.h"
#include "controllers/deployment/controller.h"
#include "controllers/disruption/controller.h"
#include "controllers/endpoints/controller.h"
#include "controllers/event_ttl/controller.h"
#include "controllers/garbagecollector/controller.h"
#include "controllers/job/controller.h"
#include "controllers/namespaces/controller.h"
#include "controllers/node/controller.h"
#include "controllers/nodelifecycle/controller.h"
#include "controllers/policystatus/controller.h"
#include "controllers/quota/controller.h"
#include "controllers/replicaset/controller.h"
#include "controllers/scheduler/controller.h"
#include "controllers/serviceaccount/controller.h"
#include "controllers/servicecidr/controller.h"
#include "controllers/statefulset/controller.h"
#include "controllers/volumes/controller.h"

namespace skiff::controllers {

std::span<const ControllerDescriptor> KnownControllers() {
  // One pass of a workload creates many pods at once. Those who take them one by one must keep up, or waiting pods
  // pile up and leave the heap full of holes.
  constexpr size_t kPodWorkers = 256;
  static const std::vector<ControllerDescriptor> known = {
      {"deployment", "deployment-controller", MakeDeploymentController},
      {"replicaset", "replicaset-controller", MakeReplicaSetController},
      {"replicationcontroller", "replication-controller", MakeReplicationControllerController},
      {"job", "job-controller", MakeJobController},
      {"cronjob", "cronjob-controller", MakeCronJobController},
      {"statefulset", "statefulset-controller", MakeStatefulSetController},
      {"daemonset", "daemonset-controller", MakeDaemonSetController},
      {"garbage-collector", "garbage-collector-controller", MakeGarbageCollector},
      {"namespace", "namespace-controller", MakeNamespaceController},
      {.name = "node", .component = "kubelet", .make = MakeSimulatedNode, .workers = kPodWorkers},
      {"node-lifecycle", "node-controller", MakeNodeLifecycleController},
      {.name = "scheduler", .component = "default-scheduler", .make = MakeScheduler, .workers = kPodWorkers},
      {"volumes", "persistentvolume-controller", MakeVolumesController},
      {"endpoints", "endpoint-controller", MakeEndpointsController},
      {"service-cidr", "service-cidr-controller", MakeServiceCidrController},
      {"disruption", "disruption-controller", MakeDisruptionController},
      {"service-account", "service-account-controller", MakeServiceAccountController},
      {"autoscaler", "horizontal-pod-autoscaler", MakeAutoscaler},
      {"quota", "resourcequota-controller", MakeQuotaController},
      {"validatingadmissionpolicy-status", "", MakePolicyStatusController},
      {"certificates", "certificate-controller", MakeCertificatesController},
      {"apiservice", "", MakeApiServiceController, /*housekeeping=*/true},
      {"ip-address", "", MakeIpAddressController, /*housekeeping=*/true},
      {"event-expiry", "", MakeEventExpiry, /*housekeeping=*/true},
  };
  return known;
}

Result<std::vector<std::string>> SelectControllers(std::string_view flag) {
  std::vector<std::string> names;
  for (const ControllerDescriptor& entry : KnownControllers()) {
    if (!entry.housekeeping) names.emplace_back(entry.name);
  }
  std::vector<std::string_view> terms;
  for (const std::string_view piece : Split(flag, ',')) {
    const std::string_view term = terms.emplace_back(Trim(piece));
    const std::string_view name = term.starts_with('-') ? term.substr(1) : term;
    if (term != "*" && !Contains(names, name)) {
      return Fail(Reason::kBadRequest, R"(there is no controller called "{}"; the controllers are {})", Printable(name),
                  fmt::join(names, ", "));
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    return Contains(terms, "-" + name) || !(Contains(terms, name) || Contains(terms, "*"));
  });
  return names;
}

}  // namespace skiff::controllers
