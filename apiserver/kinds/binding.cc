#include "apiserver/kinds/binding.h"

#include <algorithm>

#include "api/codec.h"
#include "api/status.h"
#include "apiserver/kinds/eviction.h"
#include "apiserver/validation/validation.h"
#include "apiserver/verbs/pipeline.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {
namespace {

void MarkPodScheduled(core::v1::PodStatus& status, Time now) {
  const auto found = std::ranges::find(*status.mutable_conditions(), "PodScheduled", &core::v1::PodCondition::type);
  core::v1::PodCondition& condition = found != status.mutable_conditions()->end() ? *found : *status.add_conditions();
  condition.Clear();
  condition.set_type("PodScheduled");
  condition.set_status("True");
  *condition.mutable_last_transition_time() = api::Timestamp(now);
  status.clear_nominated_node_name();
}

Result<> ApplyBinding(const core::v1::Binding& binding, const client::Request& request, Time now, core::v1::Pod& pod) {
  SKIFF_TRY(CheckUid(request, binding.metadata().uid(), pod.metadata().uid()));
  SKIFF_TRY(CheckVersion(request, binding.metadata().resource_version(), pod.metadata().resource_version()));
  const auto refuse = [&](const std::string& why) {
    return api::Conflict({"", "v1", "pods/binding"}, request.name, fmt::format("pod {} {}", request.name, why));
  };
  if (pod.metadata().has_deletion_timestamp()) return refuse("is being deleted, cannot be assigned to a host");
  if (!pod.spec().node_name().empty()) return refuse("is already assigned to node " + Quoted(pod.spec().node_name()));
  if (!pod.spec().scheduling_gates().empty()) return refuse("has non-empty .spec.schedulingGates");
  pod.mutable_spec()->set_node_name(binding.target().name());
  for (const auto& [key, value] : binding.metadata().annotations())
    (*pod.mutable_metadata()->mutable_annotations())[key] = value;
  MarkPodScheduled(*pod.mutable_status(), now);
  return {};
}

}  // namespace

Result<client::Response> BindPod(Registry& registry, Call& call) {
  const auto binding =
      api::Decode<core::v1::Binding>(SKIFF_TRY(registry.DecodeBody(call, api::TypeOf<core::v1::Binding>())));
  const KindPtr pods = registry.catalog().Find(api::ResourceOf<core::v1::Pod>().id);
  if (call.request.subresource.empty()) {
    call.request.resource = pods->resource.id;
    call.request.name = binding.metadata().name();
    call.request.subresource = "binding";
  }
  SKIFF_TRY(CheckName(call.request, binding.metadata().name()));
  std::vector<Cause> causes;
  const FieldPath root(causes);
  if (!binding.target().kind().empty()) root("target.kind").OneOf(binding.target().kind(), {"Node"});
  root("target.name").Present(binding.target().name());
  if (!causes.empty()) return api::Invalid("", "Binding", call.request.name, std::move(causes));

  const client::Response bound = SKIFF_TRY(registry.Edit(call, *pods, [&](api::Message& pod) {
    return ApplyBinding(binding, call.request, registry.clock().Now(), static_cast<core::v1::Pod&>(pod));
  }));
  client::Response response = CreatedStatus(registry);
  response.revision = bound.revision;
  return response;
}

}  // namespace skiff::apiserver
