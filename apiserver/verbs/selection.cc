#include "apiserver/verbs/selection.h"

#include <algorithm>
#include <utility>

#include "api/json.h"
#include "api/status.h"
#include "api/wire.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

using IndexTerms = std::vector<std::string>;

// Keys have an index of their own, since few selectors need it.
storage::IndexQuery LabelQuery(IndexTerms terms) {
  const api::TermsOf which = Contains(terms.front(), '=') ? api::TermsOf::kLabels : api::TermsOf::kKeys;
  return {which == api::TermsOf::kLabels ? "labels" : "label keys",
          [which](const storage::Record& record) { return api::LabelTerms(api::MetaView(record.value), which); },
          std::move(terms)};
}

// A custom object's field may be served otherwise than it is stored: by default if it is absent, or by conversion if
// the object is of another version. Such an object has the empty term, which every query takes.
storage::IndexQuery CustomFieldQuery(const api::FieldSelector::Equality& equality, const std::string& api_version) {
  const auto terms_of = [api_version, read = equality.read](const storage::Record& record) {
    const Result<api::Json> content =
        api::ParseJson(api::wire::Dig(record.value, {meta::v1::Unstructured::kContentFieldNumber}));
    return IndexTerms{content.ok() && api::TextAt(*content, "apiVersion") == api_version ? read(record.value) : ""};
  };
  return {fmt::format("{} in {}", equality.field, api_version), terms_of, {equality.value, ""}};
}

bool IsStoredForm(const api::Resource& builtin) {
  const auto& all = api::BuiltinResources();
  const auto stored = std::ranges::find(all, builtin.stored_as, &api::Resource::stored_as);
  return stored != all.end() && stored->id == builtin.id;
}

std::vector<storage::IndexQuery> QueriesFor(const Selection& selection, const api::Resource& resource) {
  std::vector<storage::IndexQuery> queries;
  for (IndexTerms& terms : selection.labels.RequiredTerms()) queries.push_back(LabelQuery(std::move(terms)));
  for (const api::FieldSelector::Equality& equality : selection.fields.Equalities()) {
    const bool in_metadata = equality.field.starts_with("metadata.");
    if (!in_metadata && resource.type.unstructured()) {
      if (!equality.value.empty()) queries.push_back(CustomFieldQuery(equality, resource.type.api_version));
    } else if (in_metadata || IsStoredForm(resource)) {
      const auto terms_of = [read = equality.read](const storage::Record& record) {
        return IndexTerms{read(record.value)};
      };
      queries.push_back({equality.field, terms_of, {equality.value}});
    }
  }
  return queries;
}

}  // namespace

Result<Selection> Selection::Of(const client::Request& request, const api::Resource& resource) {
  api::LabelSelector labels = SKIFF_TRY(api::LabelSelector::Parse(request.list.label_selector));
  api::FieldSelector fields = SKIFF_TRY(api::FieldSelector::Parse(resource, request.list.field_selector));
  return Of(resource, request.namespace_name, std::move(labels), std::move(fields));
}

Selection Selection::Of(const api::Resource& resource, std::string_view namespace_name, api::LabelSelector labels,
                        api::FieldSelector fields) {
  Selection selection{KeyPrefix(resource, namespace_name), std::move(labels), std::move(fields)};
  if (!resource.namespaced || !namespace_name.empty()) selection.prefix += selection.fields.ExactName();
  selection.queries = QueriesFor(selection, resource);
  return selection;
}

bool Selection::Accepts(const Kind& kind, const Bytes& stored) const {
  if (!labels.empty() && !labels.Matches(api::MetaView(*stored))) return false;
  if (fields.empty()) return true;
  // An object that cannot be converted is kept, so that the failure is reported when it is served.
  const Result<Bytes> served = kind.strategy->FromStored(stored);
  return !served.ok() || fields.Matches(**served);
}

std::vector<Bytes> Selection::Read(const storage::Store& store) const {
  std::vector<Bytes> objects;
  const storage::Page page = store.List({.prefix = prefix, .queries = queries}).value();
  for (const storage::RecordPtr& record : page.records) {
    if (labels.Matches(api::MetaView(record->value)) && fields.Matches(record->value))
      objects.push_back(ObjectIn(record));
  }
  return objects;
}

Result<storage::Revision> ParseRevision(std::string_view resource_version) {
  if (resource_version.empty()) return 0;
  const std::optional<int64_t> revision = ParseInteger(resource_version);
  if (!revision || *revision < 0) return Fail(Reason::kBadRequest, "invalid resource version: {:?}", resource_version);
  return *revision;
}

Result<> CheckReached(const storage::Store& store, storage::Revision revision) {
  const storage::Revision current = store.revision();
  if (revision <= current) return {};
  Error error = Fail(Reason::kTimeout, "Timeout: Too large resource version: {}, current: {}", revision, current);
  error.details.causes.push_back({"ResourceVersionTooLarge", "Too large resource version"});
  error.details.retry_after_seconds = 1;
  return error;
}

Error InvalidListOption(std::string field, std::string_view why) {
  return api::Invalid("meta.k8s.io", "ListOptions", "",
                      {{"FieldValueForbidden", fmt::format("Forbidden: {}", why), std::move(field)}});
}

}  // namespace skiff::apiserver
