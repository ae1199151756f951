#include "controllers/runner/controller_ref_manager.h"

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
  claimants_.erase(key.path);
  paths_.Erase(key.namespace_name(), key.name());
  if (delta.after == nullptr) return;

  const auto wanted = api::Decode<meta::v1::LabelSelector>(SelectorBytes(*delta.after));
  Result<api::LabelSelector> selector = api::LabelSelector::From(wanted);
  if (!selector.ok()) return;
  paths_.Set(key.namespace_name(), key.name(), *selector, key.path);
  claimants_[key.path] = {*std::move(selector)};
}

void ControllerRefManager::NoticeDependent(const Delta& delta) {
  if (delta.before) QueueControllerOf(*delta.before);
  if (delta.after && (!delta.before || delta.before->owners != delta.after->owners)) {
    QueueControllerOf(*delta.after);
  }
  const bool was_orphan = delta.before && IsAdoptable(*delta.before);
  const bool is_orphan = delta.after && IsAdoptable(*delta.after);
  if (was_orphan == is_orphan && (!is_orphan || delta.before->labels == delta.after->labels)) return;
  const auto orphans = orphans_.try_emplace(std::string(delta.object().namespace_name)).first;
  if (was_orphan) orphans->second.Remove(*delta.before);
  if (is_orphan) orphans->second.Add(*delta.after);
  if (orphans->second.empty()) orphans_.erase(orphans);
  if (is_orphan) OfferOrphan(*delta.after);
}

void ControllerRefManager::QueueControllerOf(const Object& dependent) {
  const Object* owner = dependent.controller() ? cache_.FindUid(dependent.controller()->uid) : nullptr;
  if (owner != nullptr && owner->resource == &owners_) queue_.Add(owner->key());
}

void ControllerRefManager::OfferOrphan(const Object& orphan) {
  for (const std::string* path : paths_.Selecting(orphan.namespace_name, orphan.meta())) {
    claimants_.at(*path).has_orphans = true;
    queue_.Add({&owners_, *path});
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
  const auto orphans = orphans_.find(owner.namespace_name);
  if (orphans == orphans_.end()) return;
  for (const Object* orphan : orphans->second.Select(selector))
    adoptions.push_back(AdoptDependent(*orphan, reference, selector, rules_));
}

}  // namespace skiff::controllers
