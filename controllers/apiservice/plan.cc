#include "controllers/apiservice/plan.h"

#include <algorithm>

#include "api/conditions.h"

namespace skiff::controllers {
namespace {

bool HasReadyEndpointFor(const discovery::v1::EndpointSlice& slice, const std::string& port_name) {
  return std::ranges::count(slice.ports(), port_name, &discovery::v1::EndpointPort::name) > 0 &&
         std::ranges::any_of(slice.endpoints(), [](const discovery::v1::Endpoint& endpoint) {
           return endpoint.conditions().ready() || !endpoint.conditions().has_ready();
         });
}

api::ConditionUpdate ApiServiceAvailability(const apiregistration::v1::APIServiceSpec& spec,
                                            const core::v1::Service* service,
                                            std::span<const discovery::v1::EndpointSlice> slices) {
  if (!spec.has_service()) return {"Available", "True", "Local", "Local APIServices are always available"};
  const auto unavailable = [&](std::string_view reason, std::string_view why) {
    return api::ConditionUpdate{
        "Available", "False", reason,
        fmt::format("service/{} in {:?} {}", spec.service().name(), spec.service().namespace_(), why)};
  };
  if (service == nullptr) return unavailable("ServiceNotFound", "is not present");
  const auto port = std::ranges::find(service->spec().ports(), spec.service().port(), &core::v1::ServicePort::port);
  if (port == service->spec().ports().end()) {
    return unavailable("ServicePortError", fmt::format("is not listening on port {}", spec.service().port()));
  }
  if (slices.empty()) return unavailable("EndpointsNotFound", "has no EndpointSlices");
  if (std::ranges::none_of(slices, [&](const auto& slice) { return HasReadyEndpointFor(slice, port->name()); })) {
    return unavailable("MissingEndpoints", fmt::format("has no ready endpoint for port {}", port->port()));
  }
  return {"Available", "True", "Passed", "its Service has a ready endpoint; skiff forwards no requests to it"};
}

}  // namespace

Plan PlanApiService(apiregistration::v1::APIService registration, const core::v1::Service* service,
                    std::span<const discovery::v1::EndpointSlice> slices, Time now) {
  const api::ConditionUpdate availability = ApiServiceAvailability(registration.spec(), service, slices);
  const std::string before = api::Encode(registration.status());
  api::SetCondition(*registration.mutable_status()->mutable_conditions(), availability, now);
  if (api::Encode(registration.status()) == before) return {};
  return PlanOf(UpdateStatus(registration, availability.message));
}

}  // namespace skiff::controllers
