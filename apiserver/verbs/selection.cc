#include "apiserver/verbs/selection.h"

#include "api/status.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {

Result<Selection> Selection::Of(const client::Request& request, const api::Resource& resource) {
  Selection selection;
  selection.labels = SKIFF_TRY(api::LabelSelector::Parse(request.list.label_selector));
  selection.fields = SKIFF_TRY(api::FieldSelector::Parse(resource, request.list.field_selector));
  selection.prefix = KeyPrefix(resource, request.namespace_name);
  if (!resource.namespaced || !request.namespace_name.empty()) selection.prefix += selection.fields.ExactName();
  return selection;
}

bool Selection::Accepts(const Kind& kind, const Bytes& stored) const {
  if (!labels.empty() && !labels.Matches(api::MetaView(*stored))) return false;
  if (fields.empty()) return true;
  // An object that cannot be converted is kept, so that the failure is reported when it is served.
  const Result<Bytes> served = kind.strategy->FromStored(stored);
  return !served.ok() || fields.Matches(**served);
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
