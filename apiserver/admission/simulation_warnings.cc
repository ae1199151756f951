#include "api/sim/simulation.h"
#include "apiserver/admission/plugins.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {
namespace {

void WarnOfScriptMistakes(Call& call, const meta::v1::ObjectMeta& pod) {
  api::PodScript script = api::ReadPodScript(pod);
  for (std::string& mistake : script.mistakes) call.Warn(std::move(mistake));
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
    } else if (const auto* deployment = WrittenAs<apps::v1::Deployment>(change)) {
      WarnOfScriptMistakes(change.call, deployment->spec().template_().metadata());
    }
    return {};
  }
};

}  // namespace

AdmissionPluginPtr SimulationWarnings() { return std::make_shared<SimulationWarningsPlugin>(); }

}  // namespace skiff::apiserver
