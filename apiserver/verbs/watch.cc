#include "apiserver/verbs/watch.h"

#include <algorithm>

#include "apiserver/registry/keys.h"
#include "apiserver/verbs/selection.h"

namespace skiff::apiserver {
namespace {

using WatchEvents = std::vector<client::WatchEvent>;

// Turns the store's changes into the events that one watcher should see.
class StoreWatch : public client::Watch {
 public:
  StoreWatch(Registry& registry, KindPtr kind, Selection selection, bool bookmarks)
      : registry_(registry), kind_(std::move(kind)), selection_(std::move(selection)), bookmarks_(bookmarks) {}

  void StartAfter(storage::Revision revision) {
    reported_ = revision;
    cursor_ = registry_.store().WatchWhere(selection_.prefix, revision, selection_.queries);
  }

  // As on Kubernetes, a version that has not been reached is reported inside the stream.
  Result<> StartWithState(storage::Revision at_least, bool closing_bookmark) {
    reached_ = CheckReached(registry_.store(), at_least);
    storage::Page page =
        SKIFF_TRY(registry_.store().List({.prefix = selection_.prefix, .queries = selection_.queries}));
    initial_.assign(std::make_move_iterator(page.records.rbegin()), std::make_move_iterator(page.records.rend()));
    closing_bookmark_due_ = closing_bookmark && bookmarks_;
    StartAfter(page.revision);
    return {};
  }

  Result<WatchEvents> Next(Deadline deadline) override {
    SKIFF_TRY(reached_);
    WatchEvents events;
    SKIFF_TRY(TakeInitial(events));
    while (events.empty()) {
      const Deadline wake = std::min(deadline, After(kBookmarkPeriod));
      const std::vector<storage::Event> changes = SKIFF_TRY(cursor_->Next(wake));
      const bool still_served = RefreshKind();
      events.reserve(changes.size());
      for (const storage::Event& change : changes) SKIFF_TRY(Translate(change, events));
      if (!changes.empty()) continue;
      if (!still_served) return Fail(Reason::kServiceUnavailable, "the resource is no longer served");
      if (bookmarks_ && cursor_->position() > reported_) {
        reported_ = cursor_->position();
        events.push_back({client::EventType::kBookmark, reported_});
      }
      if (wake == deadline) break;
    }
    return events;
  }

  void Cancel() override { cursor_->Cancel(); }

 private:
  static constexpr auto kBookmarkPeriod = std::chrono::minutes(1);
  static constexpr size_t kInitialBatch = 256;

  Result<> TakeInitial(WatchEvents& events) {
    for (; !initial_.empty() && events.size() < kInitialBatch; initial_.pop_back()) {
      const storage::RecordPtr& record = initial_.back();
      if (Selected(record))
        SKIFF_TRY(Emit(client::EventType::kAdded, *record, ObjectIn(record), record->revision, events));
    }
    if (initial_.empty()) {
      initial_.shrink_to_fit();
      if (std::exchange(closing_bookmark_due_, false)) {
        events.push_back({.type = client::EventType::kBookmark, .revision = reported_, .ends_initial_events = true});
      }
    }
    return {};
  }

  // A definition may change or go while its objects are watched.
  bool RefreshKind() {
    if (!kind_ || !kind_->resource.type.unstructured()) return true;
    KindPtr current = registry_.catalog().Find(kind_->resource.id);
    if (current) kind_ = current;
    return current != nullptr;
  }

  bool Selected(const storage::RecordPtr& record) const {
    return record && (selection_.everything() || selection_.Accepts(*kind_, ObjectIn(record)));
  }

  // Entering and leaving the selection look like being added and deleted.
  Result<> Translate(const storage::Event& change, WatchEvents& events) {
    const bool was = Selected(change.before);
    const bool is = Selected(change.after);
    if (!was && !is) return {};
    reported_ = change.revision;
    if (is) {
      const auto type = was ? client::EventType::kModified : client::EventType::kAdded;
      return Emit(type, *change.after, ObjectIn(change.after), change.revision, events);
    }
    Bytes last_state = Share(api::WithResourceVersion(change.before->value, change.revision));
    return Emit(client::EventType::kDeleted, *change.before, std::move(last_state), change.revision, events);
  }

  Result<> Emit(client::EventType type, const storage::Record& record, Bytes object, storage::Revision revision,
                WatchEvents& events) const {
    if (kind_) object = SKIFF_TRY(kind_->strategy->FromStored(std::move(object)));
    events.push_back({type, revision, std::move(object), std::string(kind_ ? "" : CollectionOf(record.key))});
    return {};
  }

  Registry& registry_;
  KindPtr kind_;
  const Selection selection_;
  const bool bookmarks_;
  Result<> reached_;
  std::vector<storage::RecordPtr> initial_;  // Last first.
  bool closing_bookmark_due_ = false;
  storage::Revision reported_ = 0;
  std::unique_ptr<storage::Cursor> cursor_;
};

}  // namespace

Result<std::unique_ptr<client::Watch>> OpenWatch(Registry& registry, const client::Request& request, KindPtr kind) {
  const client::ListOptions& options = request.list;
  // Everything is skiff's own, so its watchers need not spell out the one match that is possible.
  const bool match_implied = !kind && options.resource_version_match.empty();
  if (options.resource_version_match != (options.send_initial_events ? "NotOlderThan" : "") && !match_implied) {
    return InvalidListOption("resourceVersionMatch",
                             "a watch takes resourceVersionMatch=NotOlderThan and sendInitialEvents only together");
  }
  if (!options.continue_token.empty() && (options.resource_version.empty() || options.resource_version == "0"))
    return InvalidListOption("resourceVersionMatch", "a watch that starts with the objects cannot take continue");
  if (!kind && !(options.label_selector.empty() && options.field_selector.empty())) {
    return Fail(Reason::kBadRequest, "a watch of everything takes no selector");
  }
  const storage::Revision revision = SKIFF_TRY(ParseRevision(options.resource_version));
  Selection selection;
  if (kind) selection = SKIFF_TRY(Selection::Of(request, kind->resource));

  auto watch =
      std::make_unique<StoreWatch>(registry, std::move(kind), std::move(selection), options.allow_watch_bookmarks);
  if (options.send_initial_events.value_or(revision == 0)) {
    SKIFF_TRY(watch->StartWithState(revision, options.send_initial_events.has_value()));
  } else {
    watch->StartAfter(revision != 0 ? revision : registry.store().revision());
  }
  return watch;
}

}  // namespace skiff::apiserver
