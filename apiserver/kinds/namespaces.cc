// Namespaces, and the limits that can be set on one.

#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/limit_range.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

class NamespaceStrategy final : public TypedStrategy<core::v1::Namespace> {
 public:
  NamespaceStrategy() : TypedStrategy({.delete_returns_object = true, .is_namespace = true}, api::CheckDnsLabel) {}

  SubresourceTraits subresource_traits(std::string_view name) const override {
    return {.writes_status_too = name == "finalize"};
  }

  void BeginDeletion(api::Message& object, Time /*now*/) const override {
    Typed(object).mutable_status()->set_phase("Terminating");
  }
  bool Held(const api::Message& object) const override { return !Typed(object).spec().finalizers().empty(); }

 private:
  void SetDefaults(Object& space) const override {
    FillIn(space.mutable_status()->mutable_phase(), "Active");
    if (space.metadata().name().empty()) return;
    (*space.mutable_metadata()->mutable_labels())["kubernetes.io/metadata.name"] = space.metadata().name();
  }

  Result<> PrepareObject(Object& space, const Object* old, Change& change) const override {
    SetDefaults(space);  // The name may have been generated since.
    if (old == nullptr) {
      if (!Contains(space.spec().finalizers(), "kubernetes")) space.mutable_spec()->add_finalizers("kubernetes");
    } else if (change.call.request.subresource != "finalize") {
      *space.mutable_spec() = old->spec();
    }
    return {};
  }

  void Check(const Object& space, const FieldPath& root) const override {
    for (const std::string& finalizer : space.spec().finalizers()) {
      root("spec.finalizers").Satisfies(finalizer, api::CheckQualifiedName);
      root("spec.finalizers").Satisfies(finalizer, CheckFinalizerDomain);
    }
  }

  void CheckStatus(const Object& space, const Object& /*old*/, const FieldPath& at) const override {
    const std::string_view phase = space.metadata().has_deletion_timestamp() ? "Terminating" : "Active";
    if (space.status().phase() == phase) return;
    at("Phase").Invalid(space.status().phase(), fmt::format("may only be '{}', as `deletionTimestamp` says", phase));
  }
};

class LimitRangeStrategy final : public TypedStrategy<core::v1::LimitRange> {
 public:
  LimitRangeStrategy() : TypedStrategy({.create_on_update = true}) {}

 private:
  void SetDefaults(Object& range) const override {
    for (core::v1::LimitRangeItem& item : *range.mutable_spec()->mutable_limits()) {
      for (ResourceList* amounts : {item.mutable_min(), item.mutable_max(), item.mutable_default_(),
                                    item.mutable_default_request(), item.mutable_max_limit_request_ratio()}) {
        DefaultResourceList(*amounts);
      }
      if (item.type() != "Container") continue;
      item.mutable_default_()->insert(item.max().begin(), item.max().end());
      item.mutable_default_request()->insert(item.default_().begin(), item.default_().end());
      item.mutable_default_request()->insert(item.min().begin(), item.min().end());
    }
  }

  Result<> PrepareObject(Object& range, const Object* /*old*/, Change& change) const override {
    if (range.metadata().name().empty()) range.mutable_metadata()->set_name(change.registry.random().Uid());
    return {};
  }

  void Check(const Object& range, const FieldPath& root) const override {
    ValidateLimitRangeSpec(range.spec(), root("spec"));
  }
};

}  // namespace

StrategyPtr NamespaceStrategies(const api::Resource& resource) {
  return StrategyAmong<NamespaceStrategy, LimitRangeStrategy>(resource);
}

}  // namespace skiff::apiserver
