// Says whether each APIService is available. On Kubernetes, the API server does.

#include "controllers/apiservice/controller.h"

#include <map>
#include <set>
#include <vector>

#include "controllers/apiservice/plan.h"

namespace skiff::controllers {
namespace {

class ApiServiceController final : public Controller {
 public:
  explicit ApiServiceController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<Registration>()) return NoticeRegistration(delta);
    if (by_service_.empty()) return;
    if (object.Is<core::v1::Service>()) return QueueRegistrationsOf(object.key());
    if (!object.Is<Slice>()) return;
    for (const Object* slice : {delta.before, delta.after}) {
      if (slice != nullptr) QueueRegistrationsOf(ServiceOfSlice(*slice));
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto registration = object->Decode<Registration>();
    const Key service_key = ServiceOf(registration);
    const Object* found = cache_.Find(service_key);
    if (found == nullptr) return PlanApiService(registration, nullptr, {}, now);
    std::vector<Slice> slices;
    for (const Object* slice : cache_.List<Slice>(found->namespace_name)) {
      if (ServiceOfSlice(*slice) == service_key) slices.push_back(slice->Decode<Slice>());
    }
    const auto service = found->Decode<core::v1::Service>();
    return PlanApiService(registration, &service, slices, now);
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
    const Key key = delta.object().key();
    if (delta.before != nullptr) {
      const Key service = ServiceOf(delta.before->Decode<Registration>());
      by_service_[service].erase(key);
      if (by_service_[service].empty()) by_service_.erase(service);
    }
    if (delta.after == nullptr) return;
    by_service_[ServiceOf(delta.after->Decode<Registration>())].insert(key);
    queue_.Add(key);
  }

  void QueueRegistrationsOf(const Key& service) {
    const auto found = by_service_.find(service);
    if (found == by_service_.end()) return;
    for (const Key& registration : found->second) queue_.Add(registration);
  }

  const Cache& cache_;
  WorkQueue& queue_;
  std::map<Key, std::set<Key>> by_service_;
};

}  // namespace

std::unique_ptr<Controller> MakeApiServiceController(const Context& context) {
  return std::make_unique<ApiServiceController>(context);
}

}  // namespace skiff::controllers
