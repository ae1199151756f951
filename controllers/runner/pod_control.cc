#include "controllers/runner/pod_control.h"

#include <utility>

namespace skiff::controllers {

core::v1::Pod PodFromTemplate(const core::v1::PodTemplateSpec& pod_template, const api::Message& owner) {
  core::v1::Pod pod;
  meta::v1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_namespace_(api::MetadataOf(owner).namespace_());
  metadata.set_generate_name(api::MetadataOf(owner).name() + "-");
  *metadata.mutable_labels() = pod_template.metadata().labels();
  *metadata.mutable_annotations() = pod_template.metadata().annotations();
  *metadata.mutable_finalizers() = pod_template.metadata().finalizers();
  *metadata.add_owner_references() = ControlledBy(owner);
  *pod.mutable_spec() = pod_template.spec();
  return pod;
}

Action PodCreation(const core::v1::Pod& pod, std::string reason) {
  return Create(pod, std::move(reason))
      .WithEvent({.reason = "SuccessfulCreate", .message = "Created pod: ", .ends_in_name = true});
}

Action PodDeletion(const Object& pod, std::string reason) {
  return Delete(pod, std::move(reason))
      .WithEvent(NormalEvent("SuccessfulDelete", fmt::format("Deleted pod: {}", pod.name)));
}

void ThenCreatePods(Plan& plan, std::vector<Action> creations) {
  constexpr size_t kFewPods = 16;
  if (creations.size() > kFewPods) {
    plan.Then(std::move(creations.front()));
    creations.erase(creations.begin());
  }
  plan.Then(std::move(creations));
}

Plan ReportRefusal(const Action& failed, const Error& error) {
  if (IsRace(error)) return {};
  const auto refusal = [&](std::string reason, std::string_view doing) {
    return Plan{.events = {WarningEvent(std::move(reason), fmt::format("Error {}: {}", doing, error.message))}};
  };
  if (failed.request.verb == client::Verb::kCreate) return refusal("FailedCreate", "creating");
  if (failed.request.verb == client::Verb::kDelete) return refusal("FailedDelete", "deleting");
  return refusal("FailedUpdate", "updating");
}

}  // namespace skiff::controllers
