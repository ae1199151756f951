#include "apiserver/verbs/list.h"

#include "apiserver/registry/keys.h"
#include "apiserver/verbs/selection.h"

namespace skiff::apiserver {
namespace {

Result<> CheckListOptions(const client::ListOptions& options) {
  if (options.send_initial_events) {
    return InvalidListOption("sendInitialEvents", "sendInitialEvents is forbidden for list");
  }
  const std::string& match = options.resource_version_match;
  const auto refuse = [](std::string_view why) { return InvalidListOption("resourceVersionMatch", why); };
  if (match.empty()) return {};
  if (match != "Exact" && match != "NotOlderThan") return refuse("the values are \"Exact\" and \"NotOlderThan\"");
  if (options.resource_version.empty()) return refuse("it needs a resourceVersion to match");
  if (!options.continue_token.empty()) return refuse("it cannot be combined with continue");
  if (match == "Exact" && options.resource_version == "0") return refuse("resourceVersion \"0\" has no exact match");
  return {};
}

// A continue token is the list's revision and the last key served: "42/pods/default/web".
Result<> ResumeRange(const client::ListOptions& options, storage::Range& range) {
  if (!options.resource_version.empty() && options.resource_version != "0") {
    return Fail(Reason::kBadRequest, "specifying resource version is not allowed when using continue");
  }
  const auto [revision, key] = Cut(options.continue_token, '/');
  range.at = ParseInteger(revision).value_or(0);
  range.after_key = key;
  if (range.at <= 0 || !key.starts_with(range.prefix)) {
    return Fail(Reason::kBadRequest, "invalid continue token: it is not one that this list gave out");
  }
  return {};
}

}  // namespace

Result<client::Response> ListObjects(const storage::Store& store, const client::Request& request, const Kind& kind) {
  const client::ListOptions& options = request.list;
  SKIFF_TRY(CheckListOptions(options));
  const Selection selection = SKIFF_TRY(Selection::Of(request, kind.resource));
  const storage::Revision revision = SKIFF_TRY(ParseRevision(options.resource_version));
  SKIFF_TRY(CheckReached(store, revision));

  storage::Range range{.prefix = selection.prefix, .limit = static_cast<size_t>(std::max<int64_t>(options.limit, 0))};
  range.queries = selection.queries;
  if (options.resource_version == "0") range.limit = 0;  // Kubernetes answers from its watch cache, in one piece.
  if (!options.continue_token.empty()) {
    SKIFF_TRY(ResumeRange(options, range));
  } else if (options.resource_version_match == "Exact" || (options.resource_version_match.empty() && range.limit > 0)) {
    range.at = revision;
  }
  // Conversion may wait on a webhook, which it must not do inside the store: only labels are tested there.
  if (!selection.labels.empty()) {
    range.accept = [&](const storage::Record& record) { return selection.labels.Matches(api::MetaView(record.value)); };
  }

  client::Response response{.type = kind.resource.type};
  size_t remaining = 0;
  do {
    const storage::Page page = SKIFF_TRY(store.List(range));
    response.revision = range.at = page.revision;
    remaining = page.remaining + page.records.size();
    for (const storage::RecordPtr& record : page.records) {
      Bytes object = SKIFF_TRY(kind.strategy->FromStored(ObjectIn(record)));
      if (selection.fields.Matches(*object)) response.items.push_back(std::move(object));
      --remaining;
      if (range.limit == 0) continue;
      range.after_key = record->key;
      if (response.items.size() == range.limit) break;
    }
    if (page.records.empty()) remaining = 0;
  } while (remaining > 0 && response.items.size() < range.limit);

  if (remaining > 0 && range.limit > 0) {
    response.continue_token = fmt::format("{}/{}", response.revision, range.after_key);
    if (selection.everything()) response.remaining_items = remaining;
  }
  return response;
}

}  // namespace skiff::apiserver
