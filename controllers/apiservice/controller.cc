// Says whether each APIService is available, and keeps one for each version of custom resources. On Kubernetes, the API
// server does.

#include "controllers/apiservice/controller.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "api/local_api_service.h"
#include "api/wire.h"
#include "base/text.h"
#include "controllers/apiservice/plan.h"

namespace skiff::controllers {
namespace {

const api::Resource& DefinitionsResource() {
  static const api::Resource& resource = *std::ranges::find(
      api::BuiltinResources(), "customresourcedefinitions.apiextensions.k8s.io", &api::Resource::stored_as);
  return resource;
}

// Those of the APIServices for the versions that it serves.
std::vector<Key> RegistrationsOfDefinition(const Object& definition) {
  const api::Json json = api::ToJson(definition.resource->type, api::WithoutManagedFields(*definition.bytes));
  std::vector<Key> keys;
  for (const api::Json& version : api::ArrayAt(json, "spec.versions")) {
    if (!api::FlagAt(version, "served")) continue;
    keys.push_back(KeyFor<apiregistration::v1::APIService>(
        "", api::ApiServiceName(api::TextAt(json, "spec.group"), api::TextAt(version, "name"))));
  }
  return keys;
}

// Every cluster has a score of these, and they need no pass.
bool IsBuiltinAndAvailable(const Object& registration) {
  using namespace apiregistration::v1;
  const std::string_view condition =
      api::wire::Dig(*registration.bytes, {APIService::kStatusFieldNumber, APIServiceStatus::kConditionsFieldNumber});
  const api::ConditionUpdate local = api::LocalAvailability();
  return registration.meta().Label(api::kAutoManagedLabel) == "onstart" &&
         api::wire::Find(SpecBytes(registration), APIServiceSpec::kServiceFieldNumber).number == 0 &&
         api::wire::Dig(condition, {APIServiceCondition::kStatusFieldNumber}) == local.status &&
         api::wire::Dig(condition, {APIServiceCondition::kReasonFieldNumber}) == local.reason;
}

class ApiServiceController final : public Controller {
 public:
  explicit ApiServiceController(const Context& context)
      : cache_(context.cache), queue_(context.queue), read_(context.read) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<Registration>()) return NoticeRegistration(delta);
    if (object.resource == &DefinitionsResource()) return NoticeDefinition(delta);
    if (by_service_.empty()) return;
    if (object.Is<core::v1::Service>()) return QueueRegistrationsOf(object.key());
    if (!object.Is<Slice>()) return;
    for (const Object* slice : {delta.before, delta.after}) {
      if (slice != nullptr) QueueRegistrationsOf(ServiceOfSlice(*slice));
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    const bool defined = definitions_serving_.contains(key);
    if (object == nullptr) {
      if (!defined) return {};
      const auto [version, group] = Cut(key.name(), '.');
      return PlanOf(Create(api::LocalApiService(group, version, "true"), "a definition serves this version"));
    }
    if (!defined && !object->terminating && object->meta().Label(api::kAutoManagedLabel) == "true")
      return PlanOf(DeleteUnlessChanged(*object, "no definition serves this version"));
    const auto registration = object->Decode<Registration>();
    const Key service_key = ServiceOf(registration);
    const Object* found = cache_.Find(service_key);
    if (found == nullptr) return PlanApiService(registration, nullptr, {}, now);
    std::vector<Slice> slices;
    for (const Object* slice : cache_.List<Slice>(found->namespace_name)) {
      if (ServiceOfSlice(*slice) == service_key) slices.push_back(slice->Decode<Slice>());
    }
    const auto service = found->Decode<core::v1::Service>();
    return PlanApiService(registration, &service, slices, now, [&]() -> Result<> {
      SKIFF_TRY(read_({.resource = key.resource->id,
                       .name = registration.metadata().name(),
                       .subresource = api::kDiscoveryCheckSubresource}));
      return {};
    });
  }

 private:
  using Registration = apiregistration::v1::APIService;
  using Slice = discovery::v1::EndpointSlice;

  static Key ServiceOf(const Registration& registration) {
    return KeyFor<core::v1::Service>(registration.spec().service().namespace_(), registration.spec().service().name());
  }

  static Key ServiceOfSlice(const Object& slice) {
    return KeyFor<core::v1::Service>(slice.namespace_name,
                                     slice.meta().Label("kubernetes.io/service-name").value_or(""));
  }

  void NoticeRegistration(const Delta& delta) {
    if (delta.in_initial_list && IsBuiltinAndAvailable(*delta.after)) return;
    const Key key = delta.object().key();
    if (delta.before != nullptr) {
      const Key service = ServiceOf(delta.before->Decode<Registration>());
      by_service_[service].erase(key);
      if (by_service_[service].empty()) by_service_.erase(service);
    }
    queue_.Add(key);
    if (delta.after == nullptr) return;
    const auto registration = delta.after->Decode<Registration>();
    if (registration.spec().has_service()) by_service_[ServiceOf(registration)].insert(key);
  }

  void NoticeDefinition(const Delta& delta) {
    const std::string name(delta.object().name);
    std::vector<Key> keys = delta.after != nullptr ? RegistrationsOfDefinition(*delta.after) : std::vector<Key>();
    for (const Key& key : keys) {
      if (++definitions_serving_[key] == 1) queue_.Add(key);
    }
    for (const Key& key : std::exchange(by_definition_[name], std::move(keys))) {
      if (--definitions_serving_[key] > 0) continue;
      definitions_serving_.erase(key);
      queue_.Add(key);
    }
    if (delta.after == nullptr) by_definition_.erase(name);
  }

  void QueueRegistrationsOf(const Key& service) {
    const auto found = by_service_.find(service);
    if (found == by_service_.end()) return;
    for (const Key& registration : found->second) queue_.Add(registration);
  }

  const Cache& cache_;
  WorkQueue& queue_;
  const std::function<Result<client::Response>(client::Request)> read_;
  std::map<Key, std::set<Key>> by_service_;
  std::map<std::string, std::vector<Key>> by_definition_;
  std::map<Key, int> definitions_serving_;  // How many serve an APIService's version.
};

}  // namespace

std::unique_ptr<Controller> MakeApiServiceController(const Context& context) {
  return std::make_unique<ApiServiceController>(context);
}

}  // namespace skiff::controllers
