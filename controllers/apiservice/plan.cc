#include "controllers/apiservice/plan.h"

#include <algorithm>

#include "api/local_api_service.h"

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
  if (!spec.has_service()) return api::LocalAvailability();
  const auto unavailable = [&](std::string_view reason, std::string_view why) {
    return api::ConditionUpdate{
        "Available", "False", reason,
        fmt::format("service/{} in {:?} {}", spec.service().name(), spec.service().namespace_(), why)};
  };
  if (service == nullptr) return unavailable("ServiceNotFound", "is not present");
  api::ConditionUpdate passed{"Available", "True", "Passed",
                              "its Service has a ready endpoint; skiff forwards no requests to it"};
  if (service->spec().type() == "ExternalName") return passed;
  const auto port = std::ranges::find(service->spec().ports(), spec.service().port(), &core::v1::ServicePort::port);
  if (port == service->spec().ports().end()) {
    return unavailable("ServicePortError", fmt::format("is not listening on port {}", spec.service().port()));
  }
  if (slices.empty()) return unavailable("EndpointsNotFound", "has no EndpointSlices");
  if (std::ranges::none_of(slices, [&](const auto& slice) { return HasReadyEndpointFor(slice, port->name()); })) {
    return unavailable("MissingEndpoints", fmt::format("has no ready endpoint for port {}", port->port()));
  }
  return passed;
}

// A server that has just failed is tried again soon, and then less and less often.
Time NextDiscoveryCheck(const apiregistration::v1::APIServiceCondition& available, Time now) {
  constexpr Duration kPeriod = std::chrono::seconds(30);
  if (available.status() == "True") return now + kPeriod;
  const Time failing_since = std::clamp(api::TimeOf(available.last_transition_time()), now - 4 * kPeriod, now);
  return now + std::max<Duration>((now - failing_since) / 4, std::chrono::seconds(1));
}

}  // namespace

Plan PlanApiService(apiregistration::v1::APIService registration, const core::v1::Service* service,
                    std::span<const discovery::v1::EndpointSlice> slices, Time now,
                    const std::function<Result<>()>& check_discovery) {
  api::ConditionUpdate availability = ApiServiceAvailability(registration.spec(), service, slices);
  bool has_server = false;
  if (availability.reason == "Passed" && check_discovery) {
    const Result<> checked = check_discovery();
    has_server = !checked.Is(Reason::kNotFound);
    if (checked.ok()) {
      availability.message = "all checks passed";
    } else if (checked.Is(Reason::kServiceUnavailable)) {
      availability = {"Available", "False", api::kFailedDiscoveryCheck, checked.error().message};
    } else if (has_server) {
      return {.again_at = now + std::chrono::seconds(1)};
    }
  }
  const std::string before = api::Encode(registration.status());
  const auto& available = api::SetCondition(*registration.mutable_status()->mutable_conditions(), availability, now);
  Plan plan;
  if (has_server) plan.again_at = NextDiscoveryCheck(available, now);
  if (api::Encode(registration.status()) != before) plan.Then(UpdateStatus(registration, availability.message));
  return plan;
}

}  // namespace skiff::controllers
