#include "apiserver/kinds/component_statuses.h"

#include <algorithm>

#include "api/codec.h"
#include "api/object.h"
#include "api/selector/selector.h"
#include "api/status.h"
#include "proto/core/v1/component_status.pb.h"

namespace skiff::apiserver {
namespace {

Bytes StatusOfComponent(std::string_view name, const Result<>& health) {
  core::v1::ComponentStatus component;
  *component.mutable_metadata()->mutable_name() = name;
  core::v1::ComponentCondition& condition = *component.add_conditions();
  condition.set_type("Healthy");
  condition.set_status(health.ok() ? "True" : "False");
  condition.set_message(health.ok() ? "ok" : health.error().message);
  return Share(api::Encode(component));
}

Result<> RunsHere(bool runs) {
  if (runs) return {};
  return Fail(Reason::kServiceUnavailable, "it does not run in this process");
}

}  // namespace

Handler ComponentStatusHandler(const Registry& registry, const std::vector<std::string>& controllers) {
  const bool schedules = Contains(controllers, "scheduler");
  const bool manages =
      std::ranges::any_of(controllers, [](const std::string& name) { return name != "scheduler" && name != "node"; });
  return [&registry, schedules, manages](Call& call, const Kind& kind) -> Result<client::Response> {
    const client::Request& request = call.request;
    const auto labels = SKIFF_TRY(api::LabelSelector::Parse(request.list.label_selector));
    const auto fields = SKIFF_TRY(api::FieldSelector::Parse(kind.resource, request.list.field_selector));
    client::Response response{.type = kind.resource.type};
    for (const Bytes& component : {StatusOfComponent("controller-manager", RunsHere(manages)),
                                   StatusOfComponent("etcd-0", registry.store().Health()),
                                   StatusOfComponent("scheduler", RunsHere(schedules))}) {
      const api::MetaView metadata(*component);
      if (request.verb == client::Verb::kGet) {
        if (metadata.name() == request.name) response.object = component;
      } else if (labels.Matches(metadata) && fields.Matches(*component)) {
        response.items.push_back(component);
      }
    }
    if (request.verb == client::Verb::kGet && !response.object) return api::NotFound(request.resource, request.name);
    return response;
  };
}

}  // namespace skiff::apiserver
