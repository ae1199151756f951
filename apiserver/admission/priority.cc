#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/kinds/system_priority_classes.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/registry/keys.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/scheduling/v1/priority_class.pb.h"

namespace skiff::apiserver {
namespace {

// Of several, which racing writes can leave, the lowest. Without any, a nameless class of value 0.
scheduling::v1::PriorityClass GlobalDefaultPriorityClass(const Registry& registry) {
  scheduling::v1::PriorityClass lowest;
  using Class = scheduling::v1::PriorityClass;
  const auto is_default = [](std::string_view stored) { return api::Decode<Class>(stored).global_default(); };
  for (const Bytes& bytes : ReadWhere(registry.store(), api::ResourceOf<Class>(), "default", is_default)) {
    auto each = api::Decode<Class>(*bytes);
    if (!lowest.global_default() || each.value() < lowest.value()) lowest = std::move(each);
  }
  return lowest;
}

Result<> SetPriority(const Change& change, const scheduling::v1::PriorityClass& priority, core::v1::PodSpec& spec) {
  const std::string policy = priority.has_preemption_policy() ? priority.preemption_policy() : "PreemptLowerPriority";
  if ((spec.has_priority() && spec.priority() != priority.value()) ||
      (spec.has_preemption_policy() && spec.preemption_policy() != policy)) {
    return Forbid(change,
                  fmt::format("priority and preemptionPolicy come from the PriorityClass, which gives {} and {}",
                              priority.value(), policy));
  }
  spec.set_priority_class_name(priority.metadata().name());
  spec.set_priority(priority.value());
  spec.set_preemption_policy(policy);
  return {};
}

// An update need not repeat what admission filled in.
void KeepPriority(const core::v1::PodSpec& old, core::v1::PodSpec& spec) {
  if (spec.priority_class_name().empty()) spec.set_priority_class_name(old.priority_class_name());
  if (!spec.has_priority() && old.has_priority()) spec.set_priority(old.priority());
  if (!spec.has_preemption_policy() && old.has_preemption_policy()) spec.set_preemption_policy(old.preemption_policy());
}

class PriorityPlugin final : public AdmissionPlugin {
 public:
  explicit PriorityPlugin(Registry& registry)
      : default_(registry.store(), {KeyPrefix(api::ResourceOf<scheduling::v1::PriorityClass>())},
                 [&registry] { return GlobalDefaultPriorityClass(registry); }) {}

  Result<> Mutate(Change& change) override {
    auto* pod = WrittenAs<core::v1::Pod>(change);
    if (pod == nullptr || !change.call.request.subresource.empty()) return {};
    core::v1::PodSpec& spec = *pod->mutable_spec();
    if (change.old != nullptr) {
      KeepPriority(static_cast<const core::v1::Pod&>(*change.old).spec(), spec);
      return {};
    }
    const std::string& name = spec.priority_class_name();
    if (name.empty()) return SetPriority(change, *default_.Get(), spec);
    const auto named = SKIFF_TRY(FindReferenced<scheduling::v1::PriorityClass>(change, name));
    if (!named) return Forbid(change, fmt::format("no PriorityClass with name {} was found", Printable(name)));
    return SetPriority(change, *named, spec);
  }

  Result<> Validate(const Change& change) override {
    if (change.resource.type.prototype != &scheduling::v1::PriorityClass::default_instance()) return {};
    const auto* priority = WrittenAs<scheduling::v1::PriorityClass>(change);
    if (priority == nullptr) {
      // As in Kubernetes, they do go with the whole collection, which a suite may delete to clean up.
      if (change.call.of_collection || FindSystemPriorityClass(change.call.request.name) == nullptr) return {};
      return Forbid(change, "this is a system priority class and cannot be deleted");
    }
    // An earlier release may have stored several.
    const auto* old = static_cast<const scheduling::v1::PriorityClass*>(change.old);
    if (!priority->global_default() || (old != nullptr && old->global_default())) return {};
    const std::string holder = default_.Get()->metadata().name();
    if (holder.empty() || holder == priority->metadata().name()) return {};
    return Forbid(change, fmt::format("PriorityClass {} is already the default, and there can be only one", holder));
  }

 private:
  CachedView<scheduling::v1::PriorityClass> default_;
};

}  // namespace

AdmissionPluginPtr PriorityAdmission(Registry& registry) { return std::make_shared<PriorityPlugin>(registry); }

}  // namespace skiff::apiserver
