#include "api/conditions.h"
#include "api/local_api_service.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "proto/apiregistration/v1/api_service.pb.h"

namespace skiff::apiserver {
namespace {

class ApiServiceStrategy final : public TypedStrategy<apiregistration::v1::APIService> {
 public:
  ApiServiceStrategy()
      : TypedStrategy({.update_needs_version = true, .status_keeps_labels = true}, api::CheckPathSegment) {}

 private:
  void SetDefaults(Object& registration) const override {
    if (registration.spec().has_service() && !registration.spec().service().has_port()) {
      registration.mutable_spec()->mutable_service()->set_port(443);
    }
  }

  Result<> PrepareObject(Object& registration, const Object* old, Change& change) const override {
    if (old != nullptr || registration.spec().has_service()) return {};
    api::SetCondition(*registration.mutable_status()->mutable_conditions(), api::LocalAvailability(),
                      change.registry.clock().Now());
    return {};
  }

  void Check(const Object& registration, const FieldPath& root) const override {
    const apiregistration::v1::APIServiceSpec& spec = registration.spec();
    if (const std::string name = spec.version() + '.' + spec.group(); registration.metadata().name() != name) {
      root("metadata.name").Invalid(registration.metadata().name(), fmt::format("must be {:?}: VERSION.GROUP", name));
    }
    const FieldPath at = root("spec");
    if (spec.group().empty() && spec.version() != "v1") at("group").Required("only v1 may have an empty group");
    at("group").EmptyOr(spec.group(), api::CheckDnsSubdomain);
    at("version").Satisfies(spec.version(), api::CheckDns1035Label);
    at("groupPriorityMinimum").Between(spec.group_priority_minimum(), 1, 20'000);
    at("versionPriority").Between(spec.version_priority(), 1, 1000);
    if (!spec.has_service()) {
      if (!spec.ca_bundle().empty()) at("caBundle").Invalid("needs a service");
      if (spec.insecure_skip_tls_verify()) at("insecureSkipTLSVerify").Invalid("needs a service");
      return;
    }
    at("service.namespace").Present(spec.service().namespace_());
    at("service.name").Present(spec.service().name());
    at("service.port").Port(spec.service().port());
    if (spec.insecure_skip_tls_verify() && !spec.ca_bundle().empty()) {
      at("insecureSkipTLSVerify").Invalid("may not be true if caBundle is present");
    }
  }

  void CheckStatus(const Object& registration, const Object& /*old*/, const FieldPath& at) const override {
    ForEachAt(registration.status().conditions(), at, "conditions", [](const auto& condition, const FieldPath& here) {
      here("status").OneOf(condition.status(), {"True", "False", "Unknown"});
    });
  }
};

}  // namespace

StrategyPtr ApiServiceStrategies(const api::Resource& resource) { return StrategyAmong<ApiServiceStrategy>(resource); }

}  // namespace skiff::apiserver
