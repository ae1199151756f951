#include "controllers/endpointslice/controller.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "controllers/endpointslice/plan.h"
#include "controllers/endpointslice/selector_index.h"

namespace skiff::controllers {
namespace {

using core::v1::Pod;
using core::v1::Service;
using discovery::v1::EndpointSlice;

// Its keys are Services.
class EndpointSliceController final : public Controller {
 public:
  explicit EndpointSliceController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<EndpointSlice>()) NoticeSlice(delta);
    if (!object.Is<Service>() && !object.Is<Pod>()) return;
    const auto index = indexes_.try_emplace(std::string(object.namespace_name)).first;
    if (object.Is<Service>()) NoticeService(delta, index->second);
    if (object.Is<Pod>()) NoticePod(delta, index->second);
    if (index->second.empty()) indexes_.erase(index);
  }

  Plan Reconcile(const Key& key, Time /*now*/) override {
    std::vector<EndpointSlice> slices;
    if (const auto found = slices_.find(key); found != slices_.end()) {
      for (const Object* slice : found->second) slices.push_back(slice->Decode<EndpointSlice>());
    }
    const Object* object = cache_.Find(key);
    if (object == nullptr) return PlanEndpointSlices(nullptr, {}, slices);
    const auto service = object->Decode<Service>();
    std::vector<Pod> pods;
    if (const auto index = indexes_.find(key.namespace_name()); index != indexes_.end()) {
      for (const std::string& name : index->second.PodsSelectedBy(service.spec().selector()))
        pods.push_back(cache_.Find(KeyFor<Pod>(key.namespace_name(), name))->Decode<Pod>());
    }
    return PlanEndpointSlices(&service, pods, slices);
  }

 private:
  void NoticeSlice(const Delta& delta) {
    const Key service = KeyFor<Service>(delta.object().namespace_name, ServiceNameOfSlice(delta.object().name));
    Cache::Objects& slices = slices_[service];
    if (delta.before == nullptr) slices.insert(delta.after);
    if (delta.after == nullptr) slices.erase(delta.before);
    if (slices.empty()) slices_.erase(service);
    queue_.Add(service);
  }

  void NoticeService(const Delta& delta, SelectorIndex& index) {
    const auto selector_of = [](const Object* service) {
      return service != nullptr ? service->Decode<Service>().spec().selector() : api::StringMap();
    };
    const std::string_view name = delta.object().name;
    if (const api::StringMap before = selector_of(delta.before); !before.empty()) index.RemoveService(name, before);
    if (const api::StringMap after = selector_of(delta.after); !after.empty()) index.AddService(name, after);
    queue_.Add(delta.object().key());
  }

  void NoticePod(const Delta& delta, SelectorIndex& index) {
    const bool same_labels = delta.before && delta.after && delta.before->labels == delta.after->labels;
    if (delta.before && !same_labels) {
      const meta::v1::ObjectMeta before = delta.before->meta().Decode();
      index.RemovePod(before.name(), before.labels());
      QueueServicesOf(before, index);
    }
    if (delta.after) {
      const meta::v1::ObjectMeta after = delta.after->meta().Decode();
      if (!same_labels) index.AddPod(after.name(), after.labels());
      QueueServicesOf(after, index);
    }
  }

  void QueueServicesOf(const meta::v1::ObjectMeta& pod, const SelectorIndex& index) {
    for (const std::string& name : index.ServicesSelecting(pod.labels()))
      queue_.Add(KeyFor<Service>(pod.namespace_(), name));
  }

  const Cache& cache_;
  WorkQueue& queue_;
  std::map<std::string, SelectorIndex, std::less<>> indexes_;  // By namespace.
  std::map<Key, Cache::Objects> slices_;                       // By the Service that they are named after.
};

}  // namespace

ControllerDescriptor EndpointSliceDescriptor() {
  return {.name = "endpointslice",
          .make = [](const Context& context) { return std::make_unique<EndpointSliceController>(context); },
          .impersonate = false};
}

}  // namespace skiff::controllers
