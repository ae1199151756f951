#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apiserver/kinds/disabled_fields.h"
#include "apiserver/registry/strategy.h"
#include "apiserver/validation/name_prefix.h"
#include "apiserver/validation/ratcheting.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {

// A strategy whose hooks see their own message. Metadata is validated here, and a write to the status subresource,
// which cannot alter the rest, gets hooks of its own. In each hook `old` is null for a creation.
template <typename T>
class TypedStrategy : public Strategy {
 public:
  using Object = T;

  explicit TypedStrategy(Traits traits = {}, api::NameCheck name_check = api::CheckDnsSubdomain)
      : traits_(traits), name_check_(name_check) {}

  Traits traits() const final { return traits_; }

  void Default(api::Message& object) const final { SetDefaults(Typed(object)); }

  Result<> Prepare(Change& change) const final {
    std::vector<Cause> none;
    if (WritesStatus(change)) {
      DropDisabledStatus(Typed(*change.object), DisabledFields(change), FieldPath(none));
      return PrepareStatusChange(Typed(*change.object), *Old(change), change);
    }
    DropDisabled(Typed(*change.object), DisabledFields(change), FieldPath(none));
    return PrepareObject(Typed(*change.object), Old(change), change);
  }

  std::vector<Cause> Validate(const Change& change) const final {
    std::vector<Cause> causes = FaultsOf(change);
    if (!causes.empty()) causes = FaultsBroughtBy(change, std::move(causes));
    if (causes.empty() && !WritesStatus(change)) Warn(Typed(*change.object), Old(change), change.call);
    return causes;
  }

 protected:
  static T& Typed(api::Message& object) { return static_cast<T&>(object); }
  static const T& Typed(const api::Message& object) { return static_cast<const T&>(object); }

  virtual void SetDefaults(T& /*object*/) const {}
  virtual void DropDisabled(T& /*object*/, const DisabledFields& /*disabled*/, const FieldPath& /*root*/) const {}
  virtual Result<> PrepareObject(T& /*object*/, const T* /*old*/, Change& /*change*/) const { return {}; }
  virtual void PrepareStatus(T& /*object*/, const T& /*old*/) const {}
  // For a kind that needs more than the two objects.
  virtual Result<> PrepareStatusChange(T& object, const T& old, Change& /*change*/) const {
    PrepareStatus(object, old);
    return {};
  }
  virtual void DropDisabledStatus(T& /*object*/, const DisabledFields& /*disabled*/, const FieldPath& /*root*/) const {}
  virtual void Check(const T& /*object*/, const FieldPath& /*root*/) const {}
  virtual void CheckCreate(const T& /*object*/, const FieldPath& /*root*/) const {}
  virtual void CheckUpdate(const T& /*object*/, const T& /*old*/, const FieldPath& /*root*/) const {}
  // For a subresource other than the status. By default it has the rules of any update.
  virtual void CheckSubresourceUpdate(std::string_view /*name*/, const T& object, const T& old,
                                      const FieldPath& root) const {
    CheckUpdate(object, old, root);
  }
  virtual void CheckStatus(const T& /*object*/, const T& /*old*/, const FieldPath& /*status*/) const {}
  // Whether generateName must be valid in an update too. Kubernetes checks it only at creation for some kinds.
  virtual bool RechecksNamePrefix() const { return true; }
  virtual void Warn(const T& /*object*/, const T* /*old*/, Call& /*call*/) const {}

 private:
  static const T* Old(const Change& change) { return static_cast<const T*>(change.old); }
  static bool WritesStatus(const Change& change) {
    return change.old != nullptr && change.call.request.subresource == "status";
  }

  std::vector<Cause> FaultsOf(const Change& change) const {
    std::vector<Cause> causes;
    const FieldPath root(causes);
    const T& object = Typed(*change.object);
    if (change.old != nullptr && RechecksNamePrefix()) ValidateNamePrefix(change, name_check_, root);
    ValidateMetadata(change, name_check_, root);
    if (WritesStatus(change)) {
      CheckStatus(object, *Old(change), root("status"));
      return causes;
    }
    Check(object, root);
    if (change.old == nullptr) {
      CheckCreate(object, root);
    } else if (change.call.request.subresource.empty()) {
      CheckUpdate(object, *Old(change), root);
    } else {
      CheckSubresourceUpdate(change.call.request.subresource, object, *Old(change), root);
    }
    return causes;
  }

  // Of all the change's faults, those that were not stored already.
  std::vector<Cause> FaultsBroughtBy(const Change& change, std::vector<Cause> causes) const {
    if (change.old == nullptr) {
      DropInheritedFaults(causes, change);
      return causes;
    }
    // A default that is younger than the stored object is no change to it.
    const std::unique_ptr<api::Message> stored(change.old->New());
    stored->CopyFrom(*change.old);
    Default(*stored);
    causes = FaultsOf({change.registry, change.call, change.resource, change.object, stored.get()});
    DropStoredFaults(causes, FaultsOf({change.registry, change.call, change.resource, stored.get(), stored.get()}));
    return causes;
  }

  const Traits traits_;
  const api::NameCheck name_check_;
};

inline void RaiseGeneration(meta::v1::ObjectMeta& metadata) { metadata.set_generation(metadata.generation() + 1); }

// For a kind whose generation counts the changes to its spec.
template <typename T>
class SpecStrategy : public TypedStrategy<T> {
 public:
  using TypedStrategy<T>::TypedStrategy;

 protected:
  Result<> PrepareObject(T& object, const T* old, Change& /*change*/) const override {
    if (old == nullptr || !SameMessage(object.spec(), old->spec())) RaiseGeneration(*object.mutable_metadata());
    return {};
  }
};

// Defaults a string in which empty means unset.
inline void FillIn(std::string* field, std::string_view value) {
  if (field->empty()) *field = value;
}

using StrategyPtr = std::shared_ptr<const Strategy>;

// The one of these strategies that is for the resource's message. Null if none is.
template <typename First, typename... Rest>
StrategyPtr StrategyAmong(const api::Resource& resource) {
  if (resource.type.prototype == &First::Object::default_instance()) return std::make_shared<First>();
  if constexpr (sizeof...(Rest) > 0) return StrategyAmong<Rest...>(resource);
  return nullptr;
}

}  // namespace skiff::apiserver
