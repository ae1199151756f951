#include "controllers/runner/controller_ref_manager.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "api/wire.h"

namespace skiff::controllers {
namespace {

// As a LabelSelector. Its field number differs from kind to kind, and in a ReplicationController it is a bare map.
std::string SelectorBytes(const Object& owner) {
  const auto* spec = owner.resource->type.prototype->GetDescriptor()->FindFieldByName("spec")->message_type();
  const auto* declared = spec->FindFieldByName("selector");
  std::string selector;
  api::wire::Reader reader(SpecBytes(owner));
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number != static_cast<uint32_t>(declared->number())) continue;
    if (!declared->is_map()) return std::string(field.bytes);
    api::wire::AppendDelimited(selector, meta::v1::LabelSelector::kMatchLabelsFieldNumber, field.bytes);
  }
  return selector;
}

std::string LabelIndexKey(std::string_view namespace_name, std::string_view key, std::string_view value) {
  return fmt::format("{}/{}={}", namespace_name, key, value);
}

}  // namespace

Action AdoptDependent(const Object& orphan, const meta::v1::OwnerReference& reference,
                      const api::LabelSelector& selector, AdoptionRules rules) {
  std::vector<meta::v1::OwnerReference> owners = OwnersOf(orphan);
  std::erase_if(owners, [&](const meta::v1::OwnerReference& other) { return other.uid() == reference.uid(); });
  owners.push_back(reference);
  return rules.set_owners(orphan, owners,
                          fmt::format("adopted by {} {}: it matches {} and has no controller", reference.kind(),
                                      reference.name(), selector.Text()));
}

Action ReleaseDependent(const Object& dependent, const meta::v1::OwnerReference& reference, std::string_view why) {
  return RemoveOwner(dependent, reference.uid(),
                     fmt::format("released by {} {}: {}", reference.kind(), reference.name(), why));
}

ControllerRefManager::ControllerRefManager(const Context& context, const api::Resource& owners,
                                           const api::Resource& dependents, AdoptionRules rules)
    : cache_(context.cache), queue_(context.queue), owners_(owners), dependents_(dependents), rules_(rules) {}

bool ControllerRefManager::IsAdoptable(const Object& object) const {
  return object.controller() == nullptr && !object.terminating &&
         (rules_.finished_pods || object.pod.phase != Phase::kFinished);
}

void ControllerRefManager::Notice(const Delta& delta) {
  if (delta.object().resource == &owners_) NoticeOwner(delta);
  if (delta.object().resource == &dependents_) NoticeDependent(delta);
}

void ControllerRefManager::NoticeOwner(const Delta& delta) {
  const Key key = delta.object().key();
  queue_.Add(key);
  if (delta.before && delta.after && SelectorBytes(*delta.before) == SelectorBytes(*delta.after)) return;
  if (const auto gone = claimants_.extract(key.path)) {
    const auto sharers = by_label_.find(gone.mapped().index_key);
    sharers->second.erase(key.path);
    if (sharers->second.empty()) by_label_.erase(sharers);
  }
  if (delta.after == nullptr) return;

  const auto wanted = api::Decode<meta::v1::LabelSelector>(SelectorBytes(*delta.after));
  Result<api::LabelSelector> selector = api::LabelSelector::From(wanted);
  if (!selector.ok()) return;
  std::string index_key = PathOf(key.namespace_name(), "");
  for (const auto& [label, value] : wanted.match_labels()) {
    index_key = std::max(index_key, LabelIndexKey(key.namespace_name(), label, value));
  }
  by_label_[index_key].insert(key.path);
  claimants_[key.path] = {*std::move(selector), std::move(index_key)};
}

void ControllerRefManager::NoticeDependent(const Delta& delta) {
  if (delta.before) QueueControllerOf(*delta.before);
  if (delta.after && (!delta.before || delta.before->owners != delta.after->owners)) {
    QueueControllerOf(*delta.after);
  }
  const bool was_orphan = delta.before && IsAdoptable(*delta.before);
  const bool is_orphan = delta.after && IsAdoptable(*delta.after);
  if (was_orphan && !is_orphan) orphans_.erase(delta.before->key().path);
  if (is_orphan && !was_orphan) orphans_[delta.after->key().path] = delta.after;
  if (is_orphan && (!was_orphan || delta.before->labels != delta.after->labels)) OfferOrphan(*delta.after);
}

void ControllerRefManager::QueueControllerOf(const Object& dependent) {
  const Object* owner = dependent.controller() ? cache_.FindUid(dependent.controller()->uid) : nullptr;
  if (owner != nullptr && owner->resource == &owners_) queue_.Add(owner->key());
}

void ControllerRefManager::OfferOrphan(const Object& orphan) {
  if (claimants_.empty()) return;
  std::set<std::string> index_keys = {PathOf(orphan.namespace_name, "")};
  api::wire::Reader reader(orphan.meta().bytes());
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number != meta::v1::ObjectMeta::kLabelsFieldNumber) continue;
    index_keys.insert(LabelIndexKey(orphan.namespace_name, api::wire::Find(field.bytes, 1).bytes,
                                    api::wire::Find(field.bytes, 2).bytes));
  }
  for (const std::string& index_key : index_keys) {
    const auto sharers = by_label_.find(index_key);
    if (sharers == by_label_.end()) continue;
    for (const std::string& path : sharers->second) {
      Claimant& claimant = claimants_[path];
      if (!claimant.selector.Matches(orphan.meta())) continue;
      claimant.has_orphans = true;
      queue_.Add({&owners_, path});
    }
  }
}

ControllerRefManager::Claimed ControllerRefManager::Claim(const Object& owner,
                                                          const meta::v1::OwnerReference& reference) {
  return Claim(owner, reference, cache_.DependentsOf(owner.uid));
}

ControllerRefManager::Claimed ControllerRefManager::Claim(const Object& owner,
                                                          const meta::v1::OwnerReference& reference,
                                                          const Cache::Objects& dependents) {
  Claimed claimed;
  const auto found = claimants_.find(owner.key().path);
  if (found == claimants_.end()) return claimed;
  Claimant& claimant = found->second;

  if (claimant.has_orphans && !owner.terminating) {
    Adopt(owner, claimant.selector, reference, claimed.corrections);
    claimant.has_orphans = !claimed.corrections.empty();
  }
  claimed.owned.reserve(dependents.size());
  std::optional<uint64_t> matching_labels;  // Siblings mostly have the same, so this spares nearly every match.
  for (const Object* dependent : dependents) {
    if (dependent->resource != &dependents_ || dependent->namespace_name != owner.namespace_name) continue;
    if (dependent->controller() == nullptr || dependent->controller()->uid != owner.uid) continue;
    if (dependent->labels == matching_labels || claimant.selector.Matches(dependent->meta())) {
      matching_labels = dependent->labels;
      claimed.owned.push_back(dependent);
    } else if (!owner.terminating) {
      claimed.corrections.push_back(
          ReleaseDependent(*dependent, reference, "it no longer matches " + claimant.selector.Text()));
    }
  }
  return claimed;
}

void ControllerRefManager::Adopt(const Object& owner, const api::LabelSelector& selector,
                                 const meta::v1::OwnerReference& reference, std::vector<Action>& adoptions) const {
  const std::string prefix = PathOf(owner.namespace_name, "");
  for (auto at = orphans_.lower_bound(prefix); at != orphans_.end() && at->first.starts_with(prefix); ++at) {
    const Object& orphan = *at->second;
    if (selector.Matches(orphan.meta())) adoptions.push_back(AdoptDependent(orphan, reference, selector, rules_));
  }
}

}  // namespace skiff::controllers
