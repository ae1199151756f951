#include "controllers/endpoints/controller.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "controllers/endpoints/api_server.h"
#include "controllers/endpoints/endpoints_plan.h"
#include "controllers/endpoints/mirroring.h"
#include "controllers/endpoints/pod_slices.h"
#include "controllers/selection/selector_index.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::controllers {
namespace {

using core::v1::Endpoints;
using core::v1::Service;
using discovery::v1::EndpointSlice;

std::optional<std::string_view> ZoneLabelOf(const Object* node) {
  if (node == nullptr) return std::nullopt;
  return node->meta().Label("topology.kubernetes.io/zone").value_or("");
}

// A Service's key stands for its slices. Its Endpoints have their own, so that a refusal of one holds up neither.
class EndpointsController final : public Controller {
 public:
  enum class Duties { kAll, kPodSlices };

  EndpointsController(const Context& context, Duties duties)
      : cache_(context.cache), options_(context.options), queue_(context.queue), duties_(duties), selectors_(cache_) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Pod>()) {
      NoticePod(delta);
    } else if (object.Is<Service>()) {
      NoticeService(delta);
    } else if (object.Is<EndpointSlice>()) {
      NoticeSlice(delta);
    } else if (object.Is<Endpoints>()) {
      NoticeEndpoints(delta);
    } else if (object.Is<core::v1::Node>() && ZoneLabelOf(delta.before) != ZoneLabelOf(delta.after)) {
      if (!delta.in_initial_list) NoticeZone(object.name);
    }
  }

  Plan Reconcile(const Key& key, Time /*now*/) override {
    std::vector<Action> writes = key == EndpointsKey(key.path) ? ReconcileEndpoints(key) : ReconcileSlices(key);
    if (cache_.IsNamespaceTerminating(key.namespace_name())) DropCreations(writes);
    Plan plan;
    plan.Then(std::move(writes));
    return plan;
  }

 private:
  // A pass costs in proportion to the Service's pods, since the Endpoints list them all. So a large Service gathers
  // changes for a time in the same proportion, and a rollout behind it takes a bounded share of the CPU.
  static constexpr size_t kMaxPodsUnbatched = 100;
  static constexpr std::chrono::microseconds kBatchPeriodPerPod{200};

  static Key ServiceKey(std::string path) { return {&api::ResourceOf<Service>(), std::move(path)}; }
  static Key EndpointsKey(std::string path) { return {&api::ResourceOf<Endpoints>(), std::move(path)}; }

  static void DropCreations(std::vector<Action>& writes) {
    std::erase_if(writes, [](const Action& write) { return write.request.verb == client::Verb::kCreate; });
  }

  bool IsApiServer(const Key& key) const { return key.path == kApiServerServicePath && options_.api_server_port != 0; }

  void NoticePod(const Delta& delta) {
    selectors_.NoticePod(delta);
    if (!ChangesBackend(delta)) return;
    for (const Key& service : selectors_.Selecting(delta)) QueueBoth(service.path);
  }

  void NoticeZone(std::string_view node) {
    for (const Object* pod : cache_.PodsOn(node)) {
      for (const Key& service : selectors_.Selecting({.after = pod})) QueueInBatch(service);
    }
  }

  void NoticeService(const Delta& delta) {
    const Key key = delta.object().key();
    std::optional<meta::v1::LabelSelector> selector;
    if (const std::optional<Service> service = ServiceAt(key); service && SelectsBackends(*service))
      *selector.emplace().mutable_match_labels() = service->spec().selector();
    selectors_.SetSelector(key, selector);
    batch_periods_.erase(key.path);
    abandoned_.erase(key.path);
    if (delta.after == nullptr && cache_.Find(EndpointsKey(key.path)) != nullptr) abandoned_.insert(key.path);
    QueueBoth(key.path);
  }

  void NoticeEndpoints(const Delta& delta) {
    const std::string path = delta.object().key().path;
    if (delta.after == nullptr) abandoned_.erase(path);
    QueueBoth(path);
  }

  void NoticeSlice(const Delta& delta) {
    if (const Key same_name = ServiceKey(delta.object().key().path); IsApiServer(same_name)) queue_.Add(same_name);
    for (const Object* slice : {delta.before, delta.after}) {
      const std::optional<std::string_view> name = slice ? slice->meta().Label(kServiceNameLabel) : std::nullopt;
      if (!name) continue;
      const Key service = ServiceKey(PathOf(slice->namespace_name, *name));
      Cache::Objects& slices = slices_[service.path];
      slices.erase(slice);
      if (slice == delta.after) slices.insert(slice);
      if (slices.empty()) slices_.erase(service.path);
      QueueInBatch(service);
    }
  }

  void QueueBoth(const std::string& path) {
    QueueInBatch(ServiceKey(path));
    if (duties_ == Duties::kAll) QueueInBatch(EndpointsKey(path));
  }

  void QueueInBatch(const Key& key) {
    const auto period = batch_periods_.find(key.path);
    if (period == batch_periods_.end()) {
      queue_.Add(key);
    } else if (!queue_.WaitsInRealTime(key)) {
      queue_.AddAfterRealTime(key, period->second);
    }
  }

  std::optional<Service> ServiceAt(const Key& key) const {
    const Object* object = cache_.Find(ServiceKey(key.path));
    return object != nullptr ? std::optional(object->Decode<Service>()) : std::nullopt;
  }

  std::vector<ServiceBackend> ReadBackends(const Key& key, const Service& service) {
    const std::vector<const Object*> pods = selectors_.SelectedBy(ServiceKey(key.path));
    batch_periods_.erase(key.path);
    if (pods.size() > kMaxPodsUnbatched) batch_periods_[key.path] = kBatchPeriodPerPod * std::ssize(pods);
    return BackendsAmong(service, pods);
  }

  std::vector<const Object*> SlicesManagedBy(std::string_view manager, const Key& service) const {
    std::vector<const Object*> managed;
    const auto found = slices_.find(service.path);
    if (found == slices_.end()) return managed;
    std::ranges::copy_if(found->second, std::back_inserter(managed),
                         [&](const Object* slice) { return slice->meta().Label(kSliceManagedByLabel) == manager; });
    return managed;
  }

  std::vector<Action> ReconcileSlices(const Key& key) {
    if (IsApiServer(key)) {
      const Object* stored = cache_.Find({&api::ResourceOf<EndpointSlice>(), key.path});
      if (stored != nullptr && stored->terminating) return {};
      return PlanSlices(ApiServerSlice(options_.api_server_ip, options_.api_server_port),
                        std::span(&stored, stored != nullptr ? 1 : 0));
    }
    const std::optional<Service> service = ServiceAt(key);
    WantedSlices of_pods;
    if (service && SelectsBackends(*service)) {
      of_pods = SlicesForBackends(*service, ReadBackends(key, *service), [this](std::string_view node_name) {
        return ZoneLabelOf(cache_.Find(KeyFor<core::v1::Node>("", node_name)));
      });
    }
    std::vector<Action> writes = PlanSlices(of_pods, SlicesManagedBy(kPodSliceManager, key));
    if (duties_ == Duties::kAll) std::ranges::move(MirrorEndpoints(key, service), std::back_inserter(writes));
    // Otherwise a deletion in the foreground, which waits for the slices to go, would never end.
    if (service && service->metadata().has_deletion_timestamp()) DropCreations(writes);
    return writes;
  }

  std::vector<Action> MirrorEndpoints(const Key& key, const std::optional<Service>& service) const {
    const Object* source = cache_.Find(EndpointsKey(key.path));
    const bool mirrors = service && service->spec().selector().empty() && source != nullptr && !source->terminating;
    return PlanSlices(mirrors ? MirroredSlices(source->Decode<Endpoints>()) : WantedSlices(),
                      SlicesManagedBy(kMirroredSliceManager, key));
  }

  std::vector<Action> ReconcileEndpoints(const Key& key) {
    const Object* stored = cache_.Find(key);
    if (IsApiServer(key))
      return PlanEndpoints(ApiServerEndpoints(options_.api_server_ip, options_.api_server_port), stored);
    if (const std::optional<Service> service = ServiceAt(key)) {
      if (!SelectsBackends(*service)) return {};
      return PlanEndpoints(EndpointsForBackends(*service, ReadBackends(key, *service)), stored);
    }
    if (stored == nullptr || stored->terminating) return {};
    // A user's Endpoints may come before their Service, so they go only with one that was seen to go.
    if (!IsManagedEndpoints(*stored) && !abandoned_.contains(key.path)) return {};
    return {Delete(*stored, "its Service is gone")};
  }

  const Cache& cache_;
  const ManagerOptions& options_;
  WorkQueue& queue_;
  const Duties duties_;
  SelectorIndex selectors_;
  // By the Service's path.
  std::map<std::string, Cache::Objects> slices_;
  std::map<std::string, Duration> batch_periods_;
  std::set<std::string> abandoned_;  // It was deleted, and left Endpoints behind.
};

}  // namespace

std::unique_ptr<Controller> MakeEndpointsController(const Context& context) {
  return std::make_unique<EndpointsController>(context, EndpointsController::Duties::kAll);
}

ControllerDescriptor EndpointSliceDescriptor() {
  return {.name = "endpointslice",
          .make =
              [](const Context& context) {
                return std::make_unique<EndpointsController>(context, EndpointsController::Duties::kPodSlices);
              },
          .impersonate = false};
}

}  // namespace skiff::controllers
