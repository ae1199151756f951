#include "apiserver/webhooks/rules.h"

#include <algorithm>

#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {

Strategy::Traits TraitsOf(const Change& change) {
  const KindPtr kind = change.registry.catalog().Find(change.resource.id);
  return kind ? kind->traits() : Strategy::Traits();
}

bool RuleCovers(const admissionregistration::v1::RuleWithOperations& rule, const Change& change,
                const api::ResourceId& id) {
  const auto listed = [](const auto& names, std::string_view name) {
    return Contains(names, name) || Contains(names, "*");
  };
  // "*" is every resource but no subresource, and "pods/*" is pods as well as their subresources.
  const auto names_it = [&](std::string_view pattern) {
    const auto [resource, subresource] = Cut(pattern, '/');
    return (resource == "*" || resource == id.name) &&
           (subresource == "*" || subresource == AdmissionSubresource(change) ||
            subresource == change.call.request.subresource);
  };
  return rule.rule().scope() != (change.resource.namespaced ? "Cluster" : "Namespaced") &&
         listed(rule.rule().api_groups(), id.group) && listed(rule.rule().api_versions(), id.version) &&
         listed(rule.operations(), AdmissionOperation(change)) &&
         std::ranges::any_of(rule.rule().resources(), names_it);
}

std::optional<api::ResourceId> CoveredResource(const Change& change, bool equivalents,
                                               const std::function<bool(const api::ResourceId&)>& covered) {
  if (covered(change.resource.id)) return change.resource.id;
  if (!equivalents) return std::nullopt;
  for (const KindPtr& kind : change.registry.catalog().Serving(change.resource.stored_as)) {
    if (covered(kind->resource.id)) return kind->resource.id;
  }
  return std::nullopt;
}

bool NamespaceSelected(const api::LabelSelector& selector, const Change& change) {
  if (selector.empty()) return true;
  if (TraitsOf(change).is_namespace) {
    return selector.Matches(api::MetadataOf(change.object != nullptr ? *change.object : *change.old).labels());
  }
  if (!change.resource.namespaced) return true;
  const Bytes home =
      change.registry.Read(api::ResourceOf<core::v1::Namespace>(), "", change.call.request.namespace_name);
  return home && selector.Matches(api::MetaView(*home));
}

bool ObjectSelected(const api::LabelSelector& selector, const Change& change) {
  if (IsAdmittedAsOtherKind(change)) return selector.Matches(api::StringMap());  // Which has no labels.
  const auto selected = [&](const api::Message* object) {
    return object != nullptr && selector.Matches(api::MetadataOf(*object).labels());
  };
  return selected(change.object) || selected(change.old);
}

Result<VersionedAttributes> AttributesAs(const api::ResourceId& id, const Change& change) {
  const KindPtr own = change.registry.catalog().Find(change.resource.id);
  const KindPtr shown = change.registry.catalog().Find(id);
  if (!own || !shown) return Fail(Reason::kNotFound, "{} is no longer served", change.resource.id.Qualified());
  return VersionedAttributes(change, own, shown);
}

}  // namespace skiff::apiserver
