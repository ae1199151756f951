#include "explore/run/recorder.h"

#include <algorithm>
#include <mutex>

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/registry/keys.h"
#include "explore/analysis/masks.h"
#include "explore/run/settings.h"

namespace skiff::explore {
namespace {

// The workload may act as anyone but skiff's own users.
Author AuthorNamed(std::string_view user) {
  if (user == kControllerUser) return Author::kController;
  const bool own_account =
      user.starts_with("system:serviceaccount:") && !user.starts_with("system:serviceaccount:kube-system:");
  return user.starts_with("system:") && !own_account ? Author::kCluster : Author::kWorkload;
}

ObjectKey KeyOfRecord(const storage::Record& record) {
  const api::MetaView metadata(record.value);
  return {std::string(apiserver::CollectionOf(record.key)), std::string(metadata.namespace_name()),
          std::string(metadata.name())};
}

Object ObjectOfRecord(const apiserver::Catalog& catalog, const storage::RecordPtr& record) {
  if (!record) return {};
  const apiserver::KindPtr kind = catalog.FindStored(apiserver::CollectionOf(record->key));
  return {kind ? kind->resource.type : api::TypeNamed("", ""), apiserver::ObjectIn(record),
          kind && kind->traits().confidential};
}

}  // namespace

Recorder::Recorder(apiserver::Registry& registry, const Names& names, const Plan* plan, Deadline began)
    : registry_(registry), plan_(plan), began_(began), position_(registry.store().revision()), moments_(names) {}

void Recorder::Begin() {
  const std::lock_guard lock(mutex_);
  CatchUp();
  setting_up_ = false;
}

void Recorder::CatchUp() {
  storage::Store& store = registry_.store();
  const storage::Revision present = store.revision();
  if (position_ == present) return;
  const std::unique_ptr<storage::Cursor> cursor = store.Watch("", std::max(position_, store.oldest_revision()));
  while (position_ < present) {
    const Result<std::vector<storage::Event>> events = cursor->Next(Deadline());
    if (!events.ok() || events->empty()) return;
    for (const storage::Event& event : *events) Add(event);
    position_ = events->back().revision;
  }
}

void Recorder::Add(const storage::Event& event) {
  const auto audit = api::Decode<v1::HistoryItem>(event.audit ? *event.audit : "");
  const Deadline now = After({});
  Change change{.author = event.audit ? AuthorNamed(audit.user()) : Author::kCluster,
                .verb = audit.verb(),
                .subresource = audit.subresource(),
                .key = KeyOfRecord(event.after ? *event.after : *event.before),
                .revision = event.revision,
                .time = now - began_};
  if (change.author == Author::kController && change.key.resource == kLeases) leases_.insert(change.key);
  if (IsBookkeeping(change.key.resource)) return;
  change.before = ObjectOfRecord(registry_.catalog(), event.before);
  change.after = ObjectOfRecord(registry_.catalog(), event.after);
  if (event.after) AddAliases(change.after, recording_.aliases);
  if (setting_up_) return;

  change.cosmetic = event.before && event.after &&
                    FieldsOf(change.key.resource, change.before, {}) == FieldsOf(change.key.resource, change.after, {});
  ++progress_.changes;
  progress_.last_change = now;
  if (!change.cosmetic) progress_.last_unmasked_change = now;
  if (change.author == Author::kWorkload) progress_.last_write_of_workload = change.revision;
  if (plan_ != nullptr && moments_.Count(change, recording_.aliases) == plan_->moment) {
    progress_.moment = change.revision;
    progress_.object_of_moment = change.key;
  }
  recording_.changes.push_back(std::move(change));
}

Recorder::Progress Recorder::progress() {
  const std::lock_guard lock(mutex_);
  CatchUp();
  return progress_;
}

bool Recorder::WouldBeMoment(const Change& change) {
  const std::lock_guard lock(mutex_);
  CatchUp();
  Aliases aliases = recording_.aliases;
  if (change.after.bytes) AddAliases(change.after, aliases);
  return moments_.Peek(change, aliases) == plan_->moment;
}

std::set<ObjectKey> Recorder::TakeLeases() {
  const std::lock_guard lock(mutex_);
  CatchUp();
  return std::exchange(leases_, {});
}

void Recorder::NoteSent(int64_t revision) {
  const std::lock_guard lock(mutex_);
  CatchUp();
  const auto change = std::ranges::lower_bound(recording_.changes, revision, {}, &Change::revision);
  if (change != recording_.changes.end() && change->revision == revision) change->sent = true;
}

void Recorder::NoteListAtAnyAge(const std::string& resource) {
  const std::lock_guard lock(mutex_);
  recording_.listed_at_any_age.insert(resource);
}

void Recorder::NoteAttempt(const ObjectKey& key, bool stored) {
  const std::lock_guard lock(mutex_);
  recording_.last_attempts[key] = After({}) - began_;
  if (!stored) ++recording_.idle_writes;
}

Recording Recorder::Snapshot() {
  const storage::Page everything = registry_.store().List({}).value();
  const std::lock_guard lock(mutex_);
  CatchUp();
  Recording recording = recording_;
  for (const storage::RecordPtr& record : everything.records) {
    ObjectKey key = KeyOfRecord(*record);
    if (!IsBookkeeping(key.resource)) recording.objects[std::move(key)] = ObjectOfRecord(registry_.catalog(), record);
  }
  return recording;
}

}  // namespace skiff::explore
