#include "controllers/autoscaler/controller.h"

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "api/selector/selector_map.h"
#include "controllers/autoscaler/custom_metrics.h"
#include "controllers/autoscaler/idle.h"
#include "controllers/autoscaler/plan.h"

namespace skiff::controllers {
namespace {

using autoscaling::v2::HorizontalPodAutoscaler;

// Looks at each autoscaler when its spec changes, and then once in every period unless it is idle.
class Autoscaler final : public Controller {
 public:
  explicit Autoscaler(const Context& context) : context_(context) {}

  void Notice(const Delta& delta) override {
    Resume(idle_.Notice(delta));
    if (!delta.object().Is<HorizontalPodAutoscaler>()) return;
    if (delta.after == nullptr) {
      memories_.erase(delta.before->key().path);
      names_.Erase(delta.before->namespace_name, delta.before->name);
    }
    if (!delta.before || !delta.after || SpecBytes(*delta.before) != SpecBytes(*delta.after)) {
      context_.queue.Add(delta.object().key());
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = context_.cache.Find(key);
    if (object == nullptr) return {};
    const auto autoscaler = object->Decode<HorizontalPodAutoscaler>();
    std::shared_ptr<Memory>& slot = memories_[key.path];
    if (!slot) slot = std::make_shared<Memory>();
    const std::shared_ptr<Memory> memory = slot;  // The autoscaler may be deleted while this pass waits.

    const uint64_t changes = idle_.changes();
    const ScalingObservation seen = Observe(key, autoscaler, *memory);
    Plan plan = PlanAutoscaling(autoscaler, seen, memory->history, now);
    const bool simulated = context_.options.simulate_node && context_.clock != nullptr && seen.values.empty();
    const bool nothing_new = plan.stages.empty() && plan.events.empty() && idle_.changes() == changes;
    if (simulated && nothing_new && IsAtRest(memory->history, seen.sample, now)) {
      idle_.Add({key, now});
      return plan;
    }
    plan.again_at = now + context_.options.autoscaler_period;
    if (plan.on_failure) {
      plan.on_failure = [memory, report = std::move(plan.on_failure)](const Action& failed, const Error& error) {
        // A change that may have happened still counts against the policies.
        if (failed.request.subresource == "scale" && error.reason != Reason::kTimeout)
          memory->history.changes.pop_back();
        return report(failed, error);
      };
    }
    return plan;
  }

 private:
  struct Memory {
    ScalingHistory history;
    api::LabelSelector selector;  // Empty until the target has been read.
  };

  // Each goes on as if it had looked in every period meanwhile.
  void Resume(const std::vector<IdleAutoscalers::Idle>& woken) {
    const Duration period = context_.options.autoscaler_period;
    for (const auto& [key, since] : woken) {
      const Time last_pass = since + (context_.clock->Now() - since) / period * period;
      std::deque<ScalingHistory::Entry>& proposals = memories_.at(key.path)->history.proposals;
      if (proposals.back().time == since) proposals.back().time = last_pass;
      context_.queue.Schedule(key, last_pass + period);
    }
  }

  ScalingObservation Observe(const Key& key, const HorizontalPodAutoscaler& autoscaler, Memory& memory) {
    ScalingObservation seen;
    if (const Result<> read = ReadScale(autoscaler, seen); !read.ok()) {
      SetSelector(key, {}, memory);
      seen.obstacle = {"AbleToScale", "FailedGetScale",
                       "the target's scale could not be read: " + read.error().message};
      return seen;
    }
    const std::string& selector = seen.scale->status().selector();
    SetSelector(key, api::LabelSelector::Parse(selector).value_or({}), memory);
    if (selector.empty()) {
      seen.obstacle = {"ScalingActive", "InvalidSelector", "the target's scale has no selector", "SelectorRequired"};
    } else if (memory.selector.empty()) {
      seen.obstacle = {"ScalingActive", "InvalidSelector", "the target's scale has no usable selector"};
    } else if (const Result<> read = ReadSample(key, selector, seen.sample); !read.ok()) {
      seen.obstacle = {"ScalingActive", "FailedGetResourceMetric",
                       "the pods' usage could not be read: " + read.error().message};
    } else if (const std::string rival = FindRival(key, seen.sample); !rival.empty()) {
      seen.obstacle = {"ScalingActive", "AmbiguousSelector",
                       fmt::format("autoscaler {} also selects pods of {}", rival, selector)};
    }
    const auto& metrics = autoscaler.spec().metrics();
    for (int i = 0; i < metrics.size() && !seen.obstacle; ++i) {
      if (IsAggregatedMetric(metrics[i]))
        seen.values.emplace(i,
                            ReadAggregatedMetric(context_, metrics[i], autoscaler.metadata().namespace_(), selector));
    }
    return seen;
  }

  Result<> ReadScale(const HorizontalPodAutoscaler& autoscaler, ScalingObservation& seen) const {
    const auto& target = autoscaler.spec().scale_target_ref();
    const api::Resource* resource = context_.cache.ResourceOfKind(target.api_version(), target.kind());
    if (resource == nullptr) {
      return Fail(Reason::kNotFound, R"(no matches for kind "{}" in version "{}")", target.kind(),
                  target.api_version());
    }
    seen.target = resource->id;
    // Of a custom resource's versions, perhaps only the one that was named can be scaled.
    if (resource->FindSubresource("scale") == nullptr)
      seen.target.version = target.api_version().substr(target.api_version().find('/') + 1);
    const client::Response response = SKIFF_TRY(context_.read({.resource = seen.target,
                                                               .namespace_name = autoscaler.metadata().namespace_(),
                                                               .name = target.name(),
                                                               .subresource = "scale"}));
    seen.scale = api::Decode<autoscaling::v1::Scale>(*response.object);
    return {};
  }

  Result<> ReadSample(const Key& key, const std::string& selector, PodSample& sample) const {
    client::Request request{.verb = client::Verb::kList, .namespace_name = std::string(key.namespace_name())};
    request.list.label_selector = selector;
    request.resource = api::ResourceOf<core::v1::Pod>().id;
    const client::Response pods = SKIFF_TRY(context_.read(request));
    for (const Bytes& pod : pods.items) api::Decode(api::WithoutManagedFields(*pod), sample.pods.emplace_back());
    request.resource = api::ResourceOf<metrics::v1beta1::PodMetrics>().id;
    const client::Response readings = SKIFF_TRY(context_.read(std::move(request)));
    for (const Bytes& usage : readings.items)
      api::Decode(*usage, sample.usage[std::string(api::MetaView(*usage).name())]);
    return {};
  }

  void SetSelector(const Key& key, const api::LabelSelector& selector, Memory& memory) {
    if (std::exchange(memory.selector, selector).Text() == selector.Text() || !memories_.contains(key.path)) return;
    Resume(idle_.Wake(key.namespace_name()));  // They may have a rival now, or one fewer.
    names_.Erase(key.namespace_name(), key.name());
    if (!selector.empty()) names_.Set(key.namespace_name(), key.name(), selector, std::string(key.name()));
  }

  // The name of another autoscaler that is in charge of some of the same pods, or nothing.
  std::string FindRival(const Key& key, const PodSample& sample) const {
    for (const core::v1::Pod& pod : sample.pods) {
      for (const std::string* name : names_.Selecting(key.namespace_name(), pod.metadata().labels())) {
        if (*name != key.name()) return *name;
      }
    }
    return "";
  }

  const Context context_;
  std::map<std::string, std::shared_ptr<Memory>> memories_;  // By path.
  api::SelectorMap<std::string> names_;                      // Of the autoscalers, by their targets' selectors.
  IdleAutoscalers idle_{names_};
};

}  // namespace

std::unique_ptr<Controller> MakeAutoscaler(const Context& context) { return std::make_unique<Autoscaler>(context); }

}  // namespace skiff::controllers
