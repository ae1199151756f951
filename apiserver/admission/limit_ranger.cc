#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "api/pod_resources.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/kinds/pod_subresources.h"
#include "apiserver/registry/incremental_view.h"
#include "apiserver/registry/keys.h"
#include "apiserver/validation/limit_range.h"
#include "base/persistent_map.h"
#include "proto/core/v1/persistent_volume.pb.h"

namespace skiff::apiserver {
namespace {

// Null unless a pod is being created or resized.
core::v1::Pod* PodBeingSized(const Change& change) {
  return change.old == nullptr || IsWriteTo(change, kResizeSubresource) ? WrittenAs<core::v1::Pod>(change) : nullptr;
}

// The names of the resources that were missing, in order.
std::vector<std::string> AddMissingAmounts(const api::QuantityMap& defaults, api::QuantityMap& amounts) {
  std::vector<std::string> added;
  for (const auto& entry : defaults) {
    if (amounts.insert(entry).second) added.push_back(entry.first);
  }
  std::ranges::sort(added);
  return added;
}

void SetDefaultResources(const core::v1::LimitRangeItem& item, core::v1::Pod& pod) {
  std::vector<std::string> notes;
  const auto fill = [&](auto& containers, std::string_view noun) {
    for (core::v1::Container& container : containers) {
      const auto note = [&](const std::vector<std::string>& names, std::string_view side) {
        if (!names.empty())
          notes.push_back(fmt::format("{} {} for {} {}", fmt::join(names, ", "), side, noun, container.name()));
      };
      core::v1::ResourceRequirements& resources = *container.mutable_resources();
      note(AddMissingAmounts(item.default_request(), *resources.mutable_requests()), "request");
      note(AddMissingAmounts(item.default_(), *resources.mutable_limits()), "limit");
    }
  };
  fill(*pod.mutable_spec()->mutable_containers(), "container");
  fill(*pod.mutable_spec()->mutable_init_containers(), "init container");
  if (notes.empty()) return;
  (*pod.mutable_metadata()->mutable_annotations())["kubernetes.io/limit-ranger"] =
      fmt::format("LimitRanger plugin set: {}", fmt::join(notes, "; "));
}

// Collects the ways in which an object breaks the items of LimitRanges.
class LimitViolations {
 public:
  const std::vector<std::string>& messages() const { return messages_; }

  void CheckPod(const core::v1::LimitRangeItem& item, const core::v1::PodSpec& spec) {
    if (item.type() == "Pod") {
      core::v1::PodSpec own = spec;
      own.clear_overhead();
      Check(item, api::PodRequests(own), api::PodLimits(own));
    } else if (item.type() == "Container") {
      for (const auto* containers : {&spec.containers(), &spec.init_containers()}) {
        for (const core::v1::Container& each : *containers)
          Check(item, api::ResourceList(each.resources().requests()), api::ResourceList(each.resources().limits()));
      }
    }
  }

  // A claim's limits mean nothing, so both bounds are on its requests.
  void CheckClaim(const core::v1::LimitRangeItem& item, const core::v1::PersistentVolumeClaimSpec& spec) {
    if (item.type() != "PersistentVolumeClaim") return;
    const api::ResourceList amounts(spec.resources().requests());
    const Side requests{"request", amounts};
    CheckBounds(item, Bound::kMinimum, requests, requests);
    CheckBounds(item, Bound::kMaximum, requests, requests);
  }

 private:
  enum class Bound { kMinimum, kMaximum };

  struct Side {
    std::string_view name;
    const api::ResourceList& amounts;
  };

  void Check(const core::v1::LimitRangeItem& item, const api::ResourceList& requests, const api::ResourceList& limits) {
    CheckBounds(item, Bound::kMinimum, {"request", requests}, {"limit", limits});
    CheckBounds(item, Bound::kMaximum, {"limit", limits}, {"request", requests});
    for (const auto& [name, ratio] : api::ResourceList(item.max_limit_request_ratio())) {
      const api::ResourceQuantity request = requests.Get(name);
      const api::ResourceQuantity limit = limits.Get(name);
      if (!request.zero() && !limit.zero() && std::is_lteq(CompareRatio(limit, request, ratio))) continue;
      Add(fmt::format("{} max limit to request ratio per {} is {}, but limit is {} and request is {}", name,
                      item.type(), ratio.Text(), limit.Text(), request.Text()));
    }
  }

  // Both sides must keep within the bounds, and one of them must be stated.
  void CheckBounds(const core::v1::LimitRangeItem& item, Bound bound, const Side& required, const Side& other) {
    const bool minimum = bound == Bound::kMinimum;
    for (const auto& entry : api::ResourceList(minimum ? item.min() : item.max())) {
      const std::string& name = entry.first;
      const auto beyond = [&](const Side& side) {
        const api::ResourceQuantity amount = side.amounts.Get(name);
        return side.amounts.Has(name) && (minimum ? amount < entry.second : amount > entry.second);
      };
      const auto report = [&](const std::string& fault) {
        Add(fmt::format("{} {} usage per {} is {}, but {}", minimum ? "minimum" : "maximum", name, item.type(),
                        entry.second.Text(), fault));
      };
      if (!required.amounts.Has(name)) {
        report(fmt::format("no {} is specified", required.name));
      } else if (const Side& side = beyond(required) ? required : other; beyond(side)) {
        report(fmt::format("{} is {}", side.name, side.amounts.Get(name).Text()));
      }
    }
  }

  void Add(std::string message) {
    if (seen_.insert(message).second) messages_.push_back(std::move(message));
  }

  std::vector<std::string> messages_;
  std::set<std::string> seen_;
};

class LimitRangerPlugin final : public AdmissionPlugin {
 public:
  explicit LimitRangerPlugin(Registry& registry)
      : ranges_(registry.store(), {KeyPrefix(api::ResourceOf<core::v1::LimitRange>())}, UpdateRanges) {}

  Result<> Mutate(Change& change) override {
    auto* pod = PodBeingSized(change);
    if (pod == nullptr) return {};
    for (const core::v1::LimitRangeItem& item : ItemsFor(change)) {
      if (item.type() == "Container") SetDefaultResources(item, *pod);
    }
    return {};
  }

  Result<> Validate(const Change& change) override {
    LimitViolations violations;
    if (const auto* pod = PodBeingSized(change)) {
      for (const core::v1::LimitRangeItem& item : ItemsFor(change)) violations.CheckPod(item, pod->spec());
    } else if (const auto* claim = WrittenAs<core::v1::PersistentVolumeClaim>(change)) {
      // A claim from before the range must still be able to lose its finalizers.
      if (!change.call.request.subresource.empty() || claim->metadata().has_deletion_timestamp()) return {};
      for (const core::v1::LimitRangeItem& item : ItemsFor(change)) violations.CheckClaim(item, claim->spec());
    }
    if (violations.messages().empty()) return {};
    return Forbid(change, fmt::to_string(fmt::join(violations.messages(), "; ")));
  }

 private:
  using Ranges = PersistentMap<core::v1::LimitRangeSpec>;  // By key.

  static void UpdateRanges(Ranges& ranges, std::span<const storage::Event> changes) {
    for (const storage::Event& change : changes) {
      ranges.Erase(change.key());
      if (change.after) ranges.Set(change.key(), api::Decode<core::v1::LimitRange>(change.after->value).spec());
    }
  }

  std::vector<core::v1::LimitRangeItem> ItemsFor(const Change& change) {
    const std::shared_ptr<const Ranges> ranges = ranges_.Get();
    std::vector<core::v1::LimitRangeItem> items;
    if (ranges->empty()) return items;
    const std::string prefix = KeyPrefix(api::ResourceOf<core::v1::LimitRange>(), change.call.request.namespace_name);
    for (const Ranges::Entry* range : ranges->Entries(prefix))
      items.insert(items.end(), range->second.limits().begin(), range->second.limits().end());
    return items;
  }

  IncrementalView<Ranges> ranges_;
};

}  // namespace

AdmissionPluginPtr LimitRanger(Registry& registry) { return std::make_shared<LimitRangerPlugin>(registry); }

}  // namespace skiff::apiserver
