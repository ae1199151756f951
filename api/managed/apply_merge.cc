#include "api/managed/apply_merge.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "api/managed/field_walk.h"

namespace skiff::api {
namespace {

// The configuration's elements come out in its order. Each of the others stays behind the element that it followed,
// as far as that allows: [a, x, b] under [new, a, b] gives [new, a, x, b], and under [new] gives [a, x, b, new].
class AppliedListMerger {
 public:
  AppliedListMerger(const Schema& list, JsonArray& live, const JsonArray& applied)
      : list_(list), live_(live), applied_(applied), in_live_(applied.size()), merged_(live.storage()) {
    std::unordered_map<std::string, size_t> places;
    for (const Json& element : applied) places.emplace(ElementStep(list, element), places.size());
    for (Json& element : live) {
      const auto place = places.find(ElementStep(list, element));
      applied_at_.push_back(place != places.end() ? place->second : kNotApplied);
      if (place != places.end()) in_live_[place->second].push_back(&element);
    }
  }

  JsonArray Merge() {
    for (size_t index = 0; index < live_.size(); ++index) {
      if (applied_at_[index] == kNotApplied) {
        merged_.push_back(std::move(live_[index]));
      } else if (applied_at_[index] == NextShared()) {
        TakeApplied(applied_at_[index] + 1);
      }
    }
    TakeApplied(applied_.size());
    return std::move(merged_);
  }

 private:
  static constexpr size_t kNotApplied = -1;

  size_t NextShared() {
    next_shared_ = std::max(next_shared_, taken_);
    while (next_shared_ < applied_.size() && in_live_[next_shared_].empty()) ++next_shared_;
    return next_shared_;
  }

  // An element that the live list repeats is replaced, not merged.
  void TakeApplied(size_t end) {
    for (; taken_ < end; ++taken_) {
      Json& element = merged_.emplace_back(nullptr);
      if (in_live_[taken_].size() == 1 && !list_.keys.empty()) element = std::move(*in_live_[taken_][0]);
      MergeConfiguration(*list_.element, element, applied_[taken_]);
    }
  }

  const Schema& list_;
  JsonArray& live_;
  const JsonArray& applied_;
  std::vector<size_t> applied_at_;           // For each live element.
  std::vector<std::vector<Json*>> in_live_;  // For each applied element.
  JsonArray merged_;
  size_t taken_ = 0;
  size_t next_shared_ = 0;
};

bool HasParts(const Json& value) {
  return value.is_object() ? !value.get_object().empty() : value.is_array() && !value.get_array().empty();
}

using FieldBranches = std::vector<FieldSet::Branch>;

// An empty branch if there is none for the step.
FieldSet::Branch BranchFor(const FieldBranches& branches, std::string_view step) {
  const auto found = std::partition_point(branches.begin(), branches.end(), [&](const FieldSet::Branch& branch) {
    return CompareFieldSteps(branch.step, step) < 0;
  });
  return found != branches.end() && found->step == step ? *found : FieldSet::Branch();
}

void PruneParts(const Schema& schema, Json& value, FieldSet before, FieldSet now, bool root = false);

void PruneMembers(const Schema& schema, JsonObject& object, const FieldBranches& before, const FieldBranches& now,
                  bool root) {
  for (const FieldSet::Branch& held : before) {
    const std::string name = FieldStepName(held.step);
    Json* value = object.if_contains(name);
    const Schema* shape = MemberSchema(schema, name);
    if (value == nullptr || shape == nullptr || !held.step.starts_with('f')) continue;
    const FieldSet::Branch kept = BranchFor(now, held.step);
    const bool had_parts = HasParts(*value);
    PruneParts(*shape, *value, held.below, kept.below);
    // To hold anything in a member that the schema names is to hold the member.
    const bool abandoned = schema.Find(name) != nullptr ? kept.step.empty() : held.member && !kept.member;
    if (root && name == "metadata") continue;
    // Kubernetes makes null even of what is still held, and then refuses a custom object for it.
    if (had_parts && !HasParts(*value)) *value = nullptr;
    if (abandoned) object.erase(name);
  }
}

void PruneElements(const Schema& list, JsonArray& elements, const FieldBranches& before, const FieldBranches& now) {
  JsonArray remaining(elements.storage());
  for (Json& element : elements) {
    const std::string step = ElementStep(list, element);
    const FieldSet::Branch held = BranchFor(before, step);
    const FieldSet::Branch kept = BranchFor(now, step);
    if (held.member && !kept.member) continue;
    PruneParts(*list.element, element, held.below, kept.below);
    remaining.push_back(std::move(element));
  }
  elements = std::move(remaining);
}

void PruneParts(const Schema& schema, Json& value, FieldSet before, FieldSet now, bool root) {
  if (before.empty() || before.text() == now.text() || !IsGranular(schema, value)) return;
  if (value.is_array()) return PruneElements(schema, value.get_array(), before.Branches(), now.Branches());
  PruneMembers(schema, value.get_object(), before.Branches(), now.Branches(), root);
}

}  // namespace

void MergeConfiguration(const Schema& schema, Json& object, const Json& configuration) {
  if (IsGranular(schema, object) && configuration.is_null() && HasParts(object)) return;
  if (!IsGranular(schema, object) || object.kind() != configuration.kind()) {
    object = configuration;
  } else if (object.is_array()) {
    object = AppliedListMerger(schema, object.get_array(), configuration.get_array()).Merge();
  } else {
    for (const auto& member : configuration.get_object()) {
      const Schema* shape = MemberSchema(schema, member.key());
      MergeConfiguration(shape != nullptr ? *shape : *Schema::Any(), object.get_object()[member.key()], member.value());
    }
  }
}

void PruneAbandoned(const Schema& root, Json& object, FieldSet held_before, FieldSet held_now) {
  PruneParts(root, object, held_before, held_now, true);
}

}  // namespace skiff::api
