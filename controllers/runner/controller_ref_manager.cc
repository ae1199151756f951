#include "controllers/runner/controller_ref_manager.h"

#include <optional>
#include <utility>

#include "api/wire.h"

namespace skiff::controllers {
namespace {

const google::protobuf::FieldDescriptor& SelectorFieldOf(const api::Resource& owners) {
  return *owners.type.prototype->GetDescriptor()->FindFieldByName("spec")->message_type()->FindFieldByName("selector");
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
    : cache_(context.cache),
      queue_(context.queue),
      owners_(owners),
      dependents_(dependents),
      rules_(rules),
      selector_field_(SelectorFieldOf(owners)) {}

bool ControllerRefManager::IsAdoptable(const Object& object) const {
  return object.controller() == nullptr && !object.terminating &&
         (rules_.finished_pods || object.pod.phase != Phase::kFinished);
}

void ControllerRefManager::Notice(const Delta& delta) {
  if (delta.object().resource == &owners_) NoticeOwner(delta);
  if (delta.object().resource == &dependents_) NoticeDependent(delta);
}

void ControllerRefManager::NoticeOwner(const Delta& delta) {
  const Object& owner = delta.object();
  queue_.Add(owner.key());
  const auto scope = scopes_.find(owner.namespace_name);
  if (scope == scopes_.end()) return;
  if (delta.before && delta.after && SelectorBytes(*delta.before) == SelectorBytes(owner)) return;
  scope->second.owners.Erase(owner.namespace_name, owner.name);
  scope->second.offered.erase(std::string(owner.name));
  if (delta.after == nullptr) return DropIfEmpty(scope);
  IndexOwner(scope->second, owner);
  scope->second.offered.emplace(owner.name);
}

void ControllerRefManager::NoticeDependent(const Delta& delta) {
  if (delta.before) QueueControllerOf(*delta.before);
  if (delta.after && (!delta.before || delta.before->owners != delta.after->owners)) {
    QueueControllerOf(*delta.after);
  }
  const bool was_orphan = delta.before && IsAdoptable(*delta.before);
  const bool is_orphan = delta.after && IsAdoptable(*delta.after);
  if (was_orphan == is_orphan && (!is_orphan || delta.before->labels == delta.after->labels)) return;
  const auto scope = ScopeOf(delta.object().namespace_name);
  if (was_orphan) scope->second.orphans.Remove(*delta.before);
  if (!is_orphan) return DropIfEmpty(scope);
  scope->second.orphans.Add(*delta.after);
  for (const std::string* owner : scope->second.owners.Selecting(scope->first, delta.after->meta())) {
    scope->second.offered.insert(*owner);
    queue_.Add({&owners_, PathOf(scope->first, *owner)});
  }
}

ControllerRefManager::Scopes::iterator ControllerRefManager::ScopeOf(std::string_view namespace_name) {
  const auto [scope, is_new] = scopes_.try_emplace(std::string(namespace_name));
  if (is_new) {
    for (const Object* owner : cache_.List(owners_, namespace_name)) IndexOwner(scope->second, *owner);
  }
  return scope;
}

void ControllerRefManager::IndexOwner(Scope& scope, const Object& owner) const {
  const Result<api::LabelSelector> selector = SelectorOf(owner);
  if (selector.ok()) scope.owners.Set(owner.namespace_name, owner.name, *selector, std::string(owner.name));
}

// While it has owners it stays, or orphans that come and go would have them indexed again each time.
void ControllerRefManager::DropIfEmpty(Scopes::iterator scope) {
  if (scope->second.orphans.empty() && scope->second.owners.empty()) scopes_.erase(scope);
}

void ControllerRefManager::QueueControllerOf(const Object& dependent) {
  const Object* owner = dependent.controller() ? cache_.FindUid(dependent.controller()->uid) : nullptr;
  if (owner != nullptr && owner->resource == &owners_) queue_.Add(owner->key());
}

ControllerRefManager::Claimed ControllerRefManager::Claim(const Object& owner,
                                                          const meta::v1::OwnerReference& reference) {
  return Claim(owner, reference, cache_.DependentsOf(owner.uid));
}

ControllerRefManager::Claimed ControllerRefManager::Claim(const Object& owner,
                                                          const meta::v1::OwnerReference& reference,
                                                          const Cache::Objects& dependents) {
  Claimed claimed;
  const Result<api::LabelSelector> selector = SelectorOf(owner);
  if (!selector.ok()) return claimed;
  if (!owner.terminating) claimed.corrections = Adopt(owner, *selector, reference);
  claimed.owned.reserve(dependents.size());
  std::optional<uint64_t> matching_labels;  // Siblings mostly have the same, so this spares nearly every match.
  for (const Object* dependent : dependents) {
    if (dependent->resource != &dependents_ || dependent->namespace_name != owner.namespace_name) continue;
    if (dependent->controller() == nullptr || dependent->controller()->uid != owner.uid) continue;
    if (dependent->labels == matching_labels || selector->Matches(dependent->meta())) {
      matching_labels = dependent->labels;
      claimed.owned.push_back(dependent);
    } else if (!owner.terminating) {
      claimed.corrections.push_back(
          ReleaseDependent(*dependent, reference, "it no longer matches " + selector->Text()));
    }
  }
  return claimed;
}

std::vector<Action> ControllerRefManager::Adopt(const Object& owner, const api::LabelSelector& selector,
                                                const meta::v1::OwnerReference& reference) {
  std::vector<Action> adoptions;
  const auto scope = scopes_.find(owner.namespace_name);
  if (scope == scopes_.end() || !scope->second.offered.contains(owner.name)) return adoptions;
  for (const Object* orphan : scope->second.orphans.Select(selector))
    adoptions.push_back(AdoptDependent(*orphan, reference, selector, rules_));
  if (adoptions.empty()) scope->second.offered.erase(std::string(owner.name));
  return adoptions;
}

// As a LabelSelector. In a ReplicationController it is a bare map.
std::string ControllerRefManager::SelectorBytes(const Object& owner) const {
  std::string selector;
  api::wire::Reader reader(SpecBytes(owner));
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number != static_cast<uint32_t>(selector_field_.number())) continue;
    if (!selector_field_.is_map()) return std::string(field.bytes);
    api::wire::AppendDelimited(selector, meta::v1::LabelSelector::kMatchLabelsFieldNumber, field.bytes);
  }
  return selector;
}

Result<api::LabelSelector> ControllerRefManager::SelectorOf(const Object& owner) const {
  return api::LabelSelector::From(api::Decode<meta::v1::LabelSelector>(SelectorBytes(owner)));
}

}  // namespace skiff::controllers
