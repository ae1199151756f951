#include "controls/history.h"

#include <absl/cleanup/cleanup.h>

#include "api/codec.h"
#include "api/codec/former_form.h"
#include "api/object.h"
#include "api/patch/diff.h"
#include "apiserver/registry/keys.h"
#include "apiserver/verbs/selection.h"
#include "base/cancellation.h"

namespace skiff {
namespace {

std::string OwnerUidOf(const apiserver::KindPtr& kind, std::string_view object) {
  if (const auto involved = kind ? kind->strategy->InvolvedUid(object) : std::nullopt) return std::string(*involved);
  const meta::v1::ObjectMeta metadata = api::MetaView(object).Decode();
  const meta::v1::OwnerReference* owner = api::ControllerOf(metadata);
  return owner != nullptr ? owner->uid() : "";
}

std::string ShownBytesOf(const api::Type& type, const storage::Record& record) {
  const std::optional<std::string> converted = api::FromFormerForm(type, record.value);
  return api::WithoutManagedFields(converted ? *converted : record.value);
}

void AddFieldChanges(const api::Type& type, const storage::Event& change, bool withhold, v1::HistoryItem& item) {
  const auto shown = [&](const storage::Record& record) {
    return api::ToJson(type, api::WithResourceVersion(ShownBytesOf(type, record), 0));
  };
  for (api::FieldDiff& diff : api::DiffFields(shown(*change.before), shown(*change.after))) {
    for (std::string* value : {&diff.before, &diff.after}) {
      if (withhold && !value->empty()) *value = R"("withheld")";
    }
    v1::FieldChange& added = *item.add_changes();
    added.set_path(std::move(diff.path));
    added.set_before(std::move(diff.before));
    added.set_after(std::move(diff.after));
  }
}

v1::HistoryItem DescribeChange(const apiserver::Catalog& catalog, const storage::Event& change, bool with_objects) {
  const std::string_view collection = apiserver::CollectionOf(change.key());
  const apiserver::KindPtr kind = catalog.FindStored(collection);
  const api::Type type = kind ? kind->resource.type : api::TypeNamed("", "");
  const std::string& object = (change.after ? change.after : change.before)->value;
  const api::MetaView metadata(object);

  v1::HistoryItem item;
  if (change.audit) api::Decode(*change.audit, item);
  item.set_resource_version(std::to_string(change.revision));
  item.set_type(!change.before ? "ADDED" : change.after ? "MODIFIED" : "DELETED");
  if (item.verb().empty()) item.set_verb(!change.before ? "create" : change.after ? "update" : "delete");
  item.set_resource(std::string(Cut(collection, '.').first));
  item.set_kind(type.kind);
  item.set_namespace_(std::string(metadata.namespace_name()));
  item.set_name(std::string(metadata.name()));
  item.set_uid(std::string(metadata.uid()));
  item.set_owner_uid(OwnerUidOf(kind, object));

  const bool secret = kind && kind->traits().confidential;
  if (change.before && change.after) AddFieldChanges(type, change, secret, item);
  if (with_objects && !secret) {
    const auto text = [&](const storage::Record& record) { return api::ToJsonText(type, ShownBytesOf(type, record)); };
    if (change.after) item.mutable_object()->set_raw(text(*change.after));
    if (change.before) item.mutable_previous()->set_raw(text(*change.before));
  }
  return item;
}

bool ConcernsNamespace(const storage::Event& change, const std::string& name) {
  return name.empty() || api::MetaView((change.after ? change.after : change.before)->value).namespace_name() == name;
}

}  // namespace

Result<v1::History> HistoryReader::Read(const v1::HistoryRequest& request) {
  Page page = SKIFF_TRY(Gather(request));
  for (const storage::Event& change : page.changes) {
    *page.summary.add_items() = Describe(change, request.objects());
    constexpr int kItemsBetweenYields = 64;
    if (page.summary.items_size() % kItemsBetweenYields == 0) Yield();
  }
  return std::move(page.summary);
}

v1::HistoryItem HistoryReader::Describe(const storage::Event& change, bool with_objects) const {
  return DescribeChange(registry_.catalog(), change, with_objects);
}

Result<HistoryReader::Page> HistoryReader::Gather(const v1::HistoryRequest& request) {
  const storage::Revision since = SKIFF_TRY(apiserver::ParseRevision(request.since()));
  const Duration wait = SKIFF_TRY(ParseDuration(request.wait().empty() ? "0" : request.wait()));
  if (wait < Duration::zero() || request.limit() < 0)
    return Fail(Reason::kBadRequest, "wait and limit may not be negative");
  storage::Store& store = registry_.store();
  SKIFF_TRY(store.CatchUp());

  // The oldest changes can leave while they are being read; the reply then starts again from what is left.
  while (true) {
    const storage::Revision start = std::max(since, store.oldest_revision());
    const std::unique_ptr<storage::Cursor> cursor = store.Watch("", start);
    {
      const std::lock_guard lock(mutex_);
      if (stopped_) cursor->Cancel();
      open_.push_back(cursor.get());
    }
    const absl::Cleanup close = [&] {
      const std::lock_guard lock(mutex_);
      std::erase(open_, cursor.get());
    };
    const CancellationHook hook([&cursor] { cursor->Cancel(); });
    Page page;
    page.summary.set_truncated(start > std::max<storage::Revision>(since, 1));
    const Result<> collected = Collect(request, After(wait), *cursor, page);
    if (collected.ok()) return page;
    if (!collected.Is(Reason::kExpired)) return collected.error();
  }
}

Result<> HistoryReader::Collect(const v1::HistoryRequest& request, Deadline wait_until, storage::Cursor& cursor,
                                Page& page) {
  // Gathering is quick and describing is not, so gather first: a busy cluster then cannot outrun the cursor.
  std::vector<storage::Event>& wanted = page.changes;
  const size_t limit = request.limit() > 0 ? request.limit() : SIZE_MAX;
  const storage::Revision present = registry_.store().revision();
  while (wanted.size() < limit && (wanted.empty() || cursor.position() < present)) {
    std::vector<storage::Event> changes = SKIFF_TRY(cursor.Next(wanted.empty() ? wait_until : Deadline()));
    if (changes.empty()) break;
    for (storage::Event& change : changes) {
      if (ConcernsNamespace(change, request.namespace_())) wanted.push_back(std::move(change));
    }
  }
  const bool cut_short = wanted.size() > limit;
  if (cut_short) wanted.resize(limit);
  page.summary.set_resource_version(std::to_string(cut_short ? wanted.back().revision : cursor.position()));
  return {};
}

void HistoryReader::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  for (storage::Cursor* cursor : open_) cursor->Cancel();
}

}  // namespace skiff
