#include "apiserver/policies/params.h"

#include "api/codec.h"
#include "apiserver/verbs/selection.h"

namespace skiff::apiserver {

KindPtr FindParamKind(const Catalog& catalog, const admissionregistration::v1::ParamKind& wanted) {
  for (const KindPtr& kind : catalog.All()) {
    const api::Type& type = kind->resource.type;
    if (kind->strategy && type.kind == wanted.kind() && type.api_version == wanted.api_version()) return kind;
  }
  return nullptr;
}

Result<std::vector<api::Json>> CollectParams(const Registry& registry, const Kind& kind,
                                             const admissionregistration::v1::ParamRef& reference,
                                             std::string_view request_namespace) {
  std::string_view home = reference.namespace_();
  if (!kind.resource.namespaced && !home.empty()) {
    return Fail(Reason::kInvalid, "paramRef.namespace must not be provided for a cluster-scoped `paramKind`");
  }
  if (home.empty()) home = request_namespace;
  if (kind.resource.namespaced && home.empty()) {
    return Fail(Reason::kInvalid,
                "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
  }

  const api::LabelSelector selector = SKIFF_TRY(api::LabelSelector::From(reference.selector()));
  const std::vector<Bytes> candidates = reference.has_selector()
                                            ? Selection::Of(kind.resource, home, selector, {}).Read(registry.store())
                                            : std::vector<Bytes>{registry.Read(kind.resource, home, reference.name())};
  std::vector<api::Json> params;
  for (const Bytes& stored : candidates) {
    if (!stored) continue;
    const Bytes served = SKIFF_TRY(kind.strategy->FromStored(stored));
    params.push_back(api::ToJson(kind.resource.type, *served));
  }
  if (params.empty() && reference.parameter_not_found_action() != "Allow") {
    return Fail(Reason::kInvalid, "no params found for policy binding with `Deny` parameterNotFoundAction");
  }
  return params;
}

}  // namespace skiff::apiserver
