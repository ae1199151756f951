#include "apiserver/custom/definition_validation.h"

#include <algorithm>
#include <set>
#include <utility>

#include "apiserver/custom/cel_validation.h"
#include "apiserver/custom/content.h"
#include "apiserver/custom/conversion.h"
#include "apiserver/custom/definition.h"
#include "apiserver/custom/definition_fields.h"
#include "apiserver/custom/schema_validation.h"

namespace skiff::apiserver {
namespace {

void CheckDefinedNames(const api::Json& names, const FieldPath& at) {
  for (const std::string_view key : {"plural", "singular"})
    at(key).PresentAnd(api::TextAt(names, key), api::CheckDns1035Label);
  for (const std::string_view key : {"kind", "listKind"}) {
    const std::string_view kind = api::TextAt(names, key);
    if (!at(key).Present(kind)) continue;
    if (const std::string_view why = api::CheckDns1035Label(Lower(kind)); !why.empty()) {
      at(key).Invalid(kind, fmt::format("may have mixed case, but should otherwise match: {}", why));
    }
  }
  if (const std::string_view kind = api::TextAt(names, "kind");
      !kind.empty() && kind == api::TextAt(names, "listKind")) {
    at("listKind").Invalid(kind, "kind and listKind may not be the same");
  }
  for (const std::string_view key : {"shortNames", "categories"}) {
    int index = 0;
    for (const std::string& name : TextsAt(names, key)) at(key, index++).Satisfies(name, api::CheckDns1035Label);
  }
}

void CheckDefinedGroup(const meta::v1::ObjectMeta& metadata, const api::Json& spec, const FieldPath& root) {
  const std::string_view group = api::TextAt(spec, "group");
  if (!metadata.name().empty() && metadata.name() != fmt::format("{}.{}", api::TextAt(spec, "names.plural"), group)) {
    root("metadata.name").Invalid(metadata.name(), R"(must be spec.names.plural+"."+spec.group)");
  }
  if (root("spec.group").PresentAnd(group, api::CheckDnsSubdomain) && !Contains(group, '.')) {
    root("spec.group").Invalid(group, "should be a domain with at least one dot");
  }
  // Its objects would be stored among the built-in ones.
  if (std::ranges::any_of(api::BuiltinResources(),
                          [&](const auto& r) { return r.id.Qualified() == metadata.name(); })) {
    root("metadata.name").Invalid(metadata.name(), "is the name of a built-in resource");
  }
  if (!IsProtectedGroup(group)) return;
  const FieldPath annotations = root("metadata.annotations");
  const std::string_view approval = api::ValueOf(metadata.annotations(), kApprovalAnnotation);
  if (approval.empty()) {
    annotations.Key(kApprovalAnnotation)
        .Required(fmt::format("protected groups must have approval annotation {:?}", kApprovalAnnotation));
  } else if (!approval.starts_with("unapproved") && !net::ParseUrl(approval).ok()) {
    annotations.Key(kApprovalAnnotation).Invalid(approval, R"(must be a URL, or a reason starting with "unapproved")");
  }
}

void CheckScalePaths(const api::Json& scale, const FieldPath& at) {
  const auto check = [&](std::string_view key, bool in_spec, bool in_status, std::string_view where) {
    const std::string_view path = api::TextAt(scale, key);
    if (at(key).Present(path) && !(in_spec && path.starts_with(".spec.")) &&
        !(in_status && path.starts_with(".status."))) {
      at(key).Invalid(path, fmt::format("should be a json path under {}", where));
    }
  };
  check("specReplicasPath", true, false, ".spec");
  check("statusReplicasPath", false, true, ".status");
  if (!api::TextAt(scale, "labelSelectorPath").empty())
    check("labelSelectorPath", true, true, "either .spec or .status");
}

void CheckPrinterColumn(const api::Json& column, const FieldPath& at) {
  at("name").Present(api::TextAt(column, "name"));
  if (const std::string_view type = api::TextAt(column, "type"); at("type").Present(type)) {
    at("type").OneOf(type, {"boolean", "date", "integer", "number", "string"});
  }
  if (const std::string_view format = api::TextAt(column, "format"); !format.empty()) {
    at("format").OneOf(format, {"byte", "date", "date-time", "double", "float", "int32", "int64", "password"});
  }
  if (const std::string_view path = api::TextAt(column, "jsonPath"); at("JSONPath").Present(path) && path[0] != '.') {
    at("JSONPath").Invalid(path, "must be a simple json path starting with .");
  }
}

void CheckSelectableFields(const api::JsonArray& fields, const StructuralSchema& structure, const FieldPath& at) {
  using enum StructuralSchema::Type;
  constexpr int kMaxSelectableFields = 8;
  at.AtMostItems(static_cast<int>(fields.size()), kMaxSelectableFields);
  SeenNames seen;
  ForEachJsonItem(fields, at, [&](const api::Json& field, const FieldPath& entry) {
    const FieldPath path = entry("jsonPath");
    const std::string_view text = api::TextAt(field, "jsonPath");
    if (!path.Present(text)) return;
    seen.Unique(text, path);
    const std::optional<FollowedPath> followed = Contains(text, '[') ? std::nullopt : FollowPath(structure, text);
    if (text.starts_with(".metadata.")) return path.Invalid(text, "must not point to fields in metadata");
    if (!followed) return path.Invalid(text, "is an invalid path: does not refer to a valid field");
    if (const StructuralSchema::Type type = followed->end->type;
        type != kString && type != kInteger && type != kBoolean) {
      path.Invalid(text, "must point to a field of type string, boolean or integer");
    }
  });
}

// Calls check(version, the path of its `key`). What all versions have alike Kubernetes checks once, and reports
// under the name that it had in the spec before there were versions.
template <typename Check>
void ForEachVersionsOwn(const api::JsonArray& versions, std::string_view key, std::string_view shared_name,
                        const FieldPath& spec, Check check) {
  const auto like_first = [&](const api::Json& version) { return JsonAt(version, key) == JsonAt(versions[0], key); };
  if (!versions.empty() && std::ranges::all_of(versions, like_first)) return check(versions[0], spec(shared_name));
  ForEachJsonItem(versions, spec("versions"),
                  [&](const api::Json& version, const FieldPath& at) { check(version, at(key)); });
}

void CheckVersionSchemas(const api::JsonArray& versions, const FieldPath& spec, Call& call) {
  ForEachVersionsOwn(versions, "schema", "validation", spec, [&](const api::Json& version, const FieldPath& at) {
    const api::Json* schema = api::Find(version, "schema.openAPIV3Schema");
    if (schema == nullptr) return;
    CheckStructural(*schema, at("openAPIV3Schema"));
    for (const std::string_view keyword : {"allOf", "anyOf", "oneOf", "not"}) {
      if (api::Find(*schema, keyword) == nullptr || api::Find(version, "subresources.status") == nullptr) continue;
      at("openAPIV3Schema")
          .Invalid(fmt::format("{} is not allowed at the root if the status subresource is enabled", keyword));
    }
    std::vector<std::string> warnings;
    CheckDefaults(CompileStructure(*schema, at("openAPIV3Schema"), warnings), at("openAPIV3Schema"));
    for (std::string& warning : warnings) call.Warn(std::move(warning));
  });
  ForEachVersionsOwn(versions, "selectableFields", "selectableFields", spec,
                     [](const api::Json& version, const FieldPath& at) {
                       const api::JsonArray& fields = api::ArrayAt(version, "selectableFields");
                       if (!fields.empty()) CheckSelectableFields(fields, StructureOfVersion(version), at);
                     });
}

ExpressionsByField ExpressionsOfSpec(const api::Json& spec) {
  std::vector<Cause> none;
  const FieldPath root(none);
  ExpressionsByField expressions;
  ForEachVersionsOwn(api::ArrayAt(spec, "versions"), "schema", "validation", root("spec"),
                     [&](const api::Json& version, const FieldPath& at) {
                       ListExpressions(JsonAt(version, "schema.openAPIV3Schema"), at("openAPIV3Schema"), expressions);
                     });
  return expressions;
}

// Versions come and go, so this leaves out which of them has the mistake. An expression is known by its text, not by
// its place among the rules, and an estimate may move with the rest of the schema.
std::string SchemaMistakeOf(const Cause& cause, const ExpressionsByField& expressions) {
  const size_t start = cause.field.find("openAPIV3Schema");
  if (start == std::string::npos) return cause.field + cause.message;
  if (IsAboutEstimatedTotal(cause)) return "total";
  const auto expression = expressions.find(cause.field);
  std::string mistake = cause.field.substr(start);
  if (expression != expressions.end()) mistake = mistake.substr(0, mistake.rfind('[')) + expression->second;
  mistake += cause.message.substr(0, cause.message.find(" by factor of "));
  if (const size_t repeated = mistake.find(cause.field); repeated != std::string::npos) mistake.erase(repeated, start);
  return mistake;
}

// An earlier release accepted more, and what it stored must stay writable: a mistake that was there already is let be.
void CheckChangedSchemas(const api::Json& spec, const api::Json& old_spec, const FieldPath& at, Call& call) {
  const auto mistakes_in = [](const api::Json& checked, Call& warned) {
    std::vector<Cause> causes;
    const FieldPath root(causes);
    CheckVersionSchemas(api::ArrayAt(checked, "versions"), root("spec"), warned);
    return causes;
  };
  std::vector<Cause> causes = mistakes_in(spec, call);
  if (causes.empty()) return;
  Call unheard;
  std::set<std::string> earlier;
  const ExpressionsByField old_expressions = ExpressionsOfSpec(old_spec);
  for (const Cause& cause : mistakes_in(old_spec, unheard)) earlier.insert(SchemaMistakeOf(cause, old_expressions));
  const ExpressionsByField expressions = ExpressionsOfSpec(spec);
  for (Cause& cause : causes) {
    if (!earlier.contains(SchemaMistakeOf(cause, expressions))) at.Add(std::move(cause));
  }
}

void CheckDefinedVersions(const api::JsonArray& versions, const FieldPath& spec) {
  SeenNames names;
  ForEachJsonItem(versions, spec("versions"), [&](const api::Json& version, const FieldPath& at) {
    at("name").Satisfies(api::TextAt(version, "name"), api::CheckDns1035Label);
    if (!names.Insert(api::TextAt(version, "name"))) spec("versions").Invalid("must contain unique version names");
    if (api::Find(version, "schema.openAPIV3Schema") == nullptr) at("schema.openAPIV3Schema").Required();
    if (api::Find(version, "deprecationWarning") == nullptr) return;
    const std::string_view warning = api::TextAt(version, "deprecationWarning");
    if (!api::FlagAt(version, "deprecated")) {
      at("deprecationWarning").Invalid(warning, "can only be set for deprecated versions");
    } else if (warning.empty() || warning.size() > 256 || Printable(warning) != warning) {
      at("deprecationWarning").Invalid(warning, "must be 1 to 256 printable characters");
    }
  });
  if (std::ranges::count_if(versions, [](const api::Json& version) { return api::FlagAt(version, "storage"); }) != 1) {
    spec("versions").Invalid("must have exactly one version marked as storage version");
  }
  ForEachVersionsOwn(versions, "subresources", "subresources", spec, [](const api::Json& version, const FieldPath& at) {
    if (const api::Json* scale = api::Find(version, "subresources.scale")) CheckScalePaths(*scale, at("scale"));
  });
  constexpr std::string_view kColumns = "additionalPrinterColumns";
  ForEachVersionsOwn(versions, kColumns, kColumns, spec, [&](const api::Json& version, const FieldPath& at) {
    ForEachJsonItem(api::ArrayAt(version, kColumns), at, CheckPrinterColumn);
  });
}

void CheckConversionClient(const api::Json& client, const FieldPath& at, const Change& change) {
  const api::Json* service = api::Find(client, "service");
  if ((service != nullptr) == (api::Find(client, "url") != nullptr))
    return at.Required("exactly one of url or service is required");
  if (service == nullptr) {
    const std::string_view url = api::TextAt(client, "url");
    if (!url.starts_with("https://") || !net::ParseUrl(url).ok() || url.find_first_of("?#") != std::string_view::npos) {
      at("url").Invalid(url, "must be of the form https://host[/path]");
    }
    return;
  }
  at("service.name").Present(api::TextAt(*service, "name"));
  at("service.namespace").Present(api::TextAt(*service, "namespace"));
  at("service.port").Port(api::IntegerAt(*service, "port"));
  if (const std::string_view path = api::TextAt(*service, "path"); !path.empty() && path[0] != '/') {
    at("service.path").Invalid(path, "must start with a '/'");
  }
  if (const Result<net::Url> url = WebhookEndpoint(ConversionClientConfig(client)).Locate(change.registry); !url.ok()) {
    change.call.Warn(fmt::format("spec.conversion.webhook: {}; {}", url.error().message, kReachableServices));
  }
}

void CheckDefinedConversion(const api::Json& conversion, const FieldPath& at, const Change& change) {
  if (conversion.is_null()) return;
  const std::string_view strategy = api::TextAt(conversion, "strategy");
  if (at("strategy").Present(strategy)) at("strategy").OneOf(strategy, {"None", "Webhook"});
  const api::Json* client = api::Find(conversion, "webhook.clientConfig");
  const std::vector<std::string> reviews = TextsAt(conversion, "webhook.conversionReviewVersions");
  if (strategy != "Webhook") {
    constexpr std::string_view kWhy = "should not be set when strategy is not set to Webhook";
    if (client != nullptr) at("webhookClientConfig").Forbidden(kWhy);
    if (!reviews.empty()) at("conversionReviewVersions").Forbidden(kWhy);
    return;
  }
  if (client == nullptr) at("webhookClientConfig").Required("required when strategy is set to Webhook");
  if (client != nullptr) CheckConversionClient(*client, at("webhookClientConfig"), change);
  if (reviews.empty()) return at("conversionReviewVersions").Required();
  if (PreferredReviewVersion(reviews).empty())
    at("conversionReviewVersions").Invalid("must include at least one of v1, v1beta1");
}

void CheckStoredVersions(const api::Json& content, const FieldPath& root) {
  const std::vector<std::string> stored = TextsAt(content, "status.storedVersions");
  if (stored.empty()) return root("status.storedVersions").Invalid("must have at least one stored version");
  std::vector<std::string_view> defined;
  for (const api::Json& version : api::ArrayAt(content, "spec.versions")) {
    const std::string_view name = defined.emplace_back(api::TextAt(version, "name"));
    if (api::FlagAt(version, "storage") && !Contains(stored, name)) {
      root("status.storedVersions").Invalid(fmt::format("must have the storage version {}", name));
    }
  }
  for (int i = 0; i < std::ssize(stored); ++i) {
    if (Contains(defined, stored[i])) continue;
    root("status.storedVersions", i)
        .Invalid(stored[i],
                 "missing from spec.versions; it must stay there until its objects have been migrated and "
                 "it has been removed from status.storedVersions");
  }
}

void CheckDefinitionUpdate(const api::Json& content, const api::Json& old, const FieldPath& root) {
  for (const std::string_view path : {"spec.group", "spec.names.plural", "spec.scope", "spec.names.kind"}) {
    const bool fixed = IsEstablished(old) || path == "spec.group" || path == "spec.names.plural";
    if (fixed && JsonAt(content, path) != JsonAt(old, path))
      root(path).Invalid(api::TextAt(content, path), "field is immutable");
  }
}

}  // namespace

std::vector<Cause> ValidateDefinition(const Change& change) {
  api::Json content = ContentOf(*change.object);
  api::FieldWarnings reported_already;
  std::vector<Cause> causes = NormalizeDefinition(content, reported_already);
  if (!causes.empty()) return causes;

  const FieldPath root(causes);
  const FieldPath at = root("spec");
  const api::Json& spec = JsonAt(content, "spec");
  ValidateMetadata(change, api::CheckDnsSubdomain, root);
  CheckDefinedGroup(api::MetadataOf(*change.object), spec, root);
  const api::Json old = change.old != nullptr ? ContentOf(*change.old) : api::Json();
  if (change.old == nullptr || spec != JsonAt(old, "spec")) {
    if (const std::string_view scope = api::TextAt(spec, "scope"); at("scope").Present(scope)) {
      at("scope").OneOf(scope, {"Cluster", "Namespaced"});
    }
    if (api::FlagAt(spec, "preserveUnknownFields")) {
      at("preserveUnknownFields")
          .Invalid(
              "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema "
              "instead");
    }
    CheckDefinedNames(JsonAt(spec, "names"), at("names"));
    CheckDefinedVersions(api::ArrayAt(spec, "versions"), at);
    CheckChangedSchemas(spec, JsonAt(old, "spec"), at, change.call);
    CheckDefinedConversion(JsonAt(spec, "conversion"), at("conversion"), change);
  }
  CheckStoredVersions(content, root);
  if (change.old != nullptr) CheckDefinitionUpdate(content, old, root);
  return causes;
}

}  // namespace skiff::apiserver
