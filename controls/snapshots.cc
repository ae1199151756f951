#include "controls/snapshots.h"

#include <utility>

#include "base/text.h"

namespace skiff {
namespace {

// A run ends at a key that its hash picks, so adding or removing an object changes only the run that it lies in.
bool EndsRun(const storage::Record& record) {
  constexpr uint64_t kUsualLength = 61;
  return Fingerprint(record.key) % kUsualLength == 0;
}

size_t BytesOfRecord(const storage::Record& record) { return sizeof record + record.key.size() + record.value.size(); }

}  // namespace

Result<> Snapshots::Save(const std::string& name, const storage::Store& store) {
  constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  if (name.empty() || name.size() > 253 || name.find_first_not_of(kNameCharacters) != std::string::npos) {
    return Fail(Reason::kBadRequest, "a snapshot's name is up to 253 letters, digits, '-', '_' and '.', not {:?}",
                name);
  }
  Records records = SKIFF_TRY(store.List({})).records;
  const std::lock_guard lock(mutex_);
  const auto replaced = saved_.find(name);
  if (replaced == saved_.end() && saved_.size() >= limits_.count) {
    return Fail(Reason::kForbidden, "cannot save {:?}: the limit is {} snapshots; delete some", name, limits_.count);
  }

  Snapshot snapshot;
  size_t in_store = 0;
  Records run;
  for (size_t i = 0; i < records.size(); ++i) {
    const storage::Record& record = *run.emplace_back(std::move(records[i]));
    in_store += BytesOfRecord(record) + sizeof(storage::RecordPtr);
    if (EndsRun(record) || i + 1 == records.size()) snapshot.push_back(Retain(std::exchange(run, {})));
  }
  // The snapshot that it replaces does not count, but must come back if this one is refused.
  std::vector<Records> replaced_runs;
  if (replaced != saved_.end()) {
    for (const auto& shared : replaced->second) replaced_runs.push_back(shared->first);
    Release(std::exchange(replaced->second, {}));
  }
  if (bytes_ - in_store <= limits_.bytes) {
    saved_[name] = std::move(snapshot);
    return {};
  }
  Release(snapshot);
  for (Records& kept : replaced_runs) replaced->second.push_back(Retain(std::move(kept)));
  return Fail(Reason::kForbidden,
              "cannot save {:?}: snapshots may keep {} MiB that the cluster no longer holds; delete some", name,
              limits_.bytes >> 20);
}

Snapshots::Runs::iterator Snapshots::Retain(Records run) {
  const auto shared = runs_.try_emplace(std::move(run)).first;
  bytes_ += sizeof shared;
  if (shared->second++ > 0) return shared;
  for (const storage::RecordPtr& record : shared->first) {
    bytes_ += sizeof record + (runs_holding_[record.get()]++ == 0 ? BytesOfRecord(*record) : 0);
  }
  return shared;
}

void Snapshots::Release(const Snapshot& snapshot) {
  for (const auto& shared : snapshot) {
    bytes_ -= sizeof shared;
    if (--shared->second > 0) continue;
    for (const storage::RecordPtr& record : shared->first) {
      bytes_ -= sizeof record;
      if (--runs_holding_[record.get()] > 0) continue;
      runs_holding_.erase(record.get());
      bytes_ -= BytesOfRecord(*record);
    }
    runs_.erase(shared);
  }
}

Result<Records> Snapshots::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = saved_.find(name);
  if (found == saved_.end()) return Missing(name);
  Records records;
  for (const auto& run : found->second) records.insert(records.end(), run->first.begin(), run->first.end());
  return records;
}

Result<> Snapshots::Delete(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto removed = saved_.extract(name);
  if (!removed) return Missing(name);
  Release(removed.mapped());
  return {};
}

Error Snapshots::Missing(const std::string& name) const {
  if (saved_.empty()) return Fail(Reason::kNotFound, "there is no snapshot {:?}; none has been saved", name);
  constexpr size_t kMaxNamesShown = 20;
  std::vector<std::string> names;
  for (auto next = saved_.begin(); next != saved_.end() && names.size() < kMaxNamesShown; ++next) {
    names.push_back(next->first);
  }
  return Fail(Reason::kNotFound, "there is no snapshot {:?}; the snapshots are {}{}", name, fmt::join(names, ", "),
              names.size() < saved_.size() ? fmt::format(" and {} more", saved_.size() - names.size()) : "");
}

std::vector<std::string> Snapshots::Names() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  names.reserve(saved_.size());
  for (const auto& [name, snapshot] : saved_) names.push_back(name);
  return names;
}

}  // namespace skiff
