#include "api/sim/nodes.h"
#include "api/sim/simulation.h"
#include "apiserver/admission/plugins.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {
namespace {

void WarnOfScriptMistakes(Call& call, const meta::v1::ObjectMeta& pod) {
  api::PodScript script = api::ReadPodScript(pod);
  for (std::string& mistake : script.mistakes) call.Warn(std::move(mistake));
}

template <typename Workload>
void WarnOfTemplateMistakes(const Change& change) {
  if (const auto* workload = WrittenAs<Workload>(change))
    WarnOfScriptMistakes(change.call, workload->spec().template_().metadata());
}

class SimulationWarningsPlugin final : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    if (!change.call.request.subresource.empty()) return {};
    if (const auto* service = WrittenAs<core::v1::Service>(change)) {
      const Result<int64_t> load = api::ServiceLoad(service->metadata());
      if (!load.ok()) change.call.Warn(load.error().message);
    } else if (const auto* pod = WrittenAs<core::v1::Pod>(change)) {
      WarnOfScriptMistakes(change.call, pod->metadata());
    } else if (const auto* defaults = WrittenAs<core::v1::Namespace>(change)) {
      WarnOfScriptMistakes(change.call, defaults->metadata());
    } else if (const auto* node = WrittenAs<core::v1::Node>(change)) {
      for (std::string& mistake : api::NodeAnnotationMistakes(node->metadata())) change.call.Warn(std::move(mistake));
    } else if (const auto* cron_job = WrittenAs<batch::v1::CronJob>(change)) {
      WarnOfScriptMistakes(change.call, cron_job->spec().job_template().spec().template_().metadata());
    } else {
      WarnOfTemplateMistakes<apps::v1::Deployment>(change);
      WarnOfTemplateMistakes<apps::v1::StatefulSet>(change);
      WarnOfTemplateMistakes<apps::v1::DaemonSet>(change);
      WarnOfTemplateMistakes<batch::v1::Job>(change);
    }
    return {};
  }
};

}  // namespace

AdmissionPluginPtr SimulationWarnings() { return std::make_shared<SimulationWarningsPlugin>(); }

}  // namespace skiff::apiserver
