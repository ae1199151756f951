#include "controls/snapshots.h"

#include <unordered_set>

#include "api/object.h"
#include "apiserver/registry/keys.h"

namespace skiff {
namespace {

bool SameButForVersion(const storage::Record& a, const storage::Record& b) {
  return &a == &b || api::WithResourceVersion(a.value, 0) == api::WithResourceVersion(b.value, 0);
}

// A null `wanted` removes the key.
Result<> MakeKeyHold(storage::Store& store, const std::string& key, const storage::Record* wanted, const Bytes& audit) {
  while (true) {
    const storage::RecordPtr current = store.Get(key);
    if (current && wanted ? SameButForVersion(*current, *wanted) : !current && !wanted) return {};
    storage::Mutation mutation{key, current ? current->revision : 0, std::nullopt, audit};
    if (wanted && (!current || api::MetaView(current->value).uid() == api::MetaView(wanted->value).uid())) {
      mutation.value = wanted->value;
    }
    const bool last_step = mutation.value || !wanted;
    const Result<storage::Event> written = store.Write(std::move(mutation));
    if (written.Is(Reason::kConflict)) continue;
    SKIFF_TRY(written);
    if (last_step) return {};
  }
}

}  // namespace

Result<> MakeStoreHold(storage::Store& store, const Records& records, const Bytes& audit) {
  SKIFF_TRY(store.CatchUp());
  std::unordered_set<std::string_view> kept;
  for (const storage::RecordPtr& record : records) kept.insert(record->key);
  Records extra = SKIFF_TRY(store.List({})).records;
  std::erase_if(extra, [&](const storage::RecordPtr& record) { return kept.contains(record->key); });
  Records differing = records;
  std::erase_if(differing, [&](const storage::RecordPtr& record) { return store.Get(record->key) == record; });

  Result<> outcome;
  const auto write_all = [&](const Records& batch, bool keep) {
    constexpr size_t kWritesPerSync = 128;
    ForEachConcurrently(batch.size(), kWritesPerSync, [&](size_t index) {
      if (!outcome.ok() || batch[index]->key == apiserver::kSharedCredentialsKey) return;
      const storage::Record& record = *batch[index];
      if (Result<> held = MakeKeyHold(store, record.key, keep ? &record : nullptr, audit); !held.ok()) outcome = held;
    });
  };
  write_all(extra, false);
  write_all(differing, true);
  return outcome;
}

Result<> Snapshots::Save(const std::string& name, const storage::Store& store) {
  constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  if (name.empty() || name.size() > 253 || name.find_first_not_of(kNameCharacters) != std::string::npos) {
    return Fail(Reason::kBadRequest, "a snapshot's name is up to 253 letters, digits, '-', '_' and '.', not {:?}",
                name);
  }
  Records records = SKIFF_TRY(store.List({})).records;
  const std::lock_guard lock(mutex_);
  saved_[name] = std::move(records);
  return {};
}

Result<Records> Snapshots::Find(const std::string& name) const {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = saved_.find(name); found != saved_.end()) return found->second;
  }
  const std::vector<std::string> names = Names();
  if (names.empty()) return Fail(Reason::kNotFound, "there is no snapshot {:?}; none has been saved", name);
  return Fail(Reason::kNotFound, "there is no snapshot {:?}; the snapshots are {}", name, fmt::join(names, ", "));
}

Result<> Snapshots::Delete(const std::string& name) {
  SKIFF_TRY(Find(name));
  const std::lock_guard lock(mutex_);
  saved_.erase(name);
  return {};
}

std::vector<std::string> Snapshots::Names() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  names.reserve(saved_.size());
  for (const auto& [name, records] : saved_) names.push_back(name);
  return names;
}

}  // namespace skiff
