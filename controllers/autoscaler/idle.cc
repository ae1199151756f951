#include "controllers/autoscaler/idle.h"

#include <algorithm>
#include <chrono>

#include "api/sim/simulation.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/coordination/v1/lease.pb.h"
#include "proto/core/v1/event.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::controllers {

bool IsAtRest(const ScalingHistory& history, const PodSample& sample, Time now) {
  const auto is_starting = [now](const core::v1::Pod& pod) {
    return pod.status().has_start_time() && api::TimeOf(pod.status().start_time()) > now - kPodInitialization;
  };
  return IsSteady(history, now) && std::ranges::none_of(sample.pods, is_starting);
}

void IdleAutoscalers::Add(Idle autoscaler) {
  std::string path = autoscaler.key.path;
  idle_.insert_or_assign(std::move(path), std::move(autoscaler));
}

std::vector<IdleAutoscalers::Idle> IdleAutoscalers::Notice(const Delta& delta) {
  const Object& object = delta.object();
  if (object.Is<core::v1::Service>()) NoticeService(delta);
  if (!MayMatter(delta.before) && !MayMatter(delta.after)) return {};
  return Wake(object.Is<core::v1::Namespace>() ? object.name : object.namespace_name);
}

std::vector<IdleAutoscalers::Idle> IdleAutoscalers::Wake(std::string_view namespace_name) {
  ++changes_;
  std::vector<Idle> woken;
  if (idle_.empty()) return woken;
  const std::string prefix = namespace_name.empty() ? "" : PathOf(namespace_name, "");
  for (auto at = idle_.lower_bound(prefix); at != idle_.end() && at->first.starts_with(prefix); at = idle_.erase(at)) {
    woken.push_back(std::move(at->second));
  }
  return woken;
}

void IdleAutoscalers::NoticeService(const Delta& delta) {
  const Object& object = delta.object();
  loaded_services_.Erase(object.namespace_name, object.name);
  if (delta.after == nullptr || object.meta().bytes().find(api::kSimulationPrefix) == std::string_view::npos) return;
  const auto selector = api::LabelSelector::Equalities(object.Decode<core::v1::Service>().spec().selector());
  if (!selector.empty()) loaded_services_.Set(object.namespace_name, object.name, selector, true);
}

// Errs towards yes, which costs one pass. The exceptions are the kinds that keep changing in a quiet cluster.
bool IdleAutoscalers::MayMatter(const Object* object) const {
  if (object == nullptr) return false;
  if (object->Is<core::v1::Pod>()) {
    return !selectors_.Selecting(object->namespace_name, object->meta()).empty() ||
           !loaded_services_.Selecting(object->namespace_name, object->meta()).empty();
  }
  return !object->Is<core::v1::Event>() && !object->Is<coordination::v1::Lease>() && !object->Is<batch::v1::Job>() &&
         !object->Is<batch::v1::CronJob>();
}

}  // namespace skiff::controllers
