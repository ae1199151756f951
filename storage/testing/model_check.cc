#include "storage/testing/model_check.h"

#include <algorithm>
#include <optional>
#include <set>

namespace skiff::storage {
namespace {

using ModelState = std::map<std::string, RecordPtr>;

bool SameRecord(const RecordPtr& a, const RecordPtr& b) {
  return a && b ? a->key == b->key && a->value == b->value && a->revision == b->revision : a == b;
}

RecordPtr Lookup(const ModelState& state, const std::string& key) {
  return state.contains(key) ? state.at(key) : nullptr;
}

bool Admits(const ModelState& state, const Mutation& mutation) {
  const RecordPtr current = Lookup(state, mutation.key);
  if ((current ? current->revision : 0) != mutation.expected) return false;
  return !mutation.guard || std::none_of(state.begin(), state.end(), [&](const auto& entry) {
    return entry.first.starts_with(mutation.guard->prefix) && entry.second->revision > mutation.guard->unchanged_since;
  });
}

bool Shows(const ModelState& state, const Range& range, const Page& page) {
  std::vector<RecordPtr> records;
  for (const auto& [key, record] : state) {
    if (key.starts_with(range.prefix) && key > range.after_key) records.push_back(record);
  }
  const size_t shown = range.limit == 0 ? records.size() : std::min(range.limit, records.size());
  return page.remaining == records.size() - shown &&
         std::equal(records.begin(), records.begin() + shown, page.records.begin(), page.records.end(), SameRecord);
}

// Revisions give the order of the writes, so there is no search: the model is the state after each of them.
class Model {
 public:
  explicit Model(const Transcript& transcript) {
    for (const std::string& surprise : transcript.surprises) Broke("no surprise", surprise);
    Replay(transcript.operations);
    Linearize(transcript.operations);
    for (const WatchSession& session : transcript.watches) CheckWatch(session);
  }

  std::map<std::string, std::string> broken;

 private:
  void Broke(const std::string& promise, const std::string& example) { broken.try_emplace(promise, example); }

  void Replay(const std::vector<Operation>& operations) {
    std::map<Revision, const Operation*> writes;
    for (const Operation& operation : operations) {
      if (operation.kind == Operation::Kind::kWrite && !writes.emplace(operation.change.revision, &operation).second) {
        Broke("unique revisions", fmt::format("two writes got {}", operation.change.revision));
      }
    }
    ModelState state;
    for (const auto& [revision, write] : writes) {
      const Mutation& mutation = write->mutation;
      const std::string where = fmt::format("{} at {}", mutation.key, revision);
      if (!Admits(state, mutation)) Broke("compare-and-swap", where);
      Event& change = changes_[revision] = {revision, Lookup(state, mutation.key)};
      if (mutation.value) {
        state[mutation.key] = change.after = std::make_shared<Record>(Record{mutation.key, *mutation.value, revision});
      } else {
        state.erase(mutation.key);
      }
      if (!Happened(write->change)) Broke("faithful", where);
      states_[revision] = state;
    }
  }

  bool Happened(const Event& change) const {
    const auto real = changes_.find(change.revision);
    return real != changes_.end() && SameRecord(change.before, real->second.before) &&
           SameRecord(change.after, real->second.after);
  }

  auto StateAt(Revision revision) const { return std::prev(states_.upper_bound(revision)); }

  // Each operation takes effect as early as it can, which leaves the most room for those that began after it ended.
  void Linearize(const std::vector<Operation>& operations) {
    std::map<uint64_t, const Operation*> by_start;
    for (const Operation& operation : operations) by_start[operation.began] = &operation;
    std::map<uint64_t, Revision> running;  // By when each ends.
    Revision earliest = 0;
    for (const auto& [began, operation] : by_start) {
      for (; !running.empty() && running.begin()->first < began; running.erase(running.begin())) {
        earliest = std::max(earliest, running.begin()->second);
      }
      const std::optional<Revision> point = EarliestPoint(*operation, earliest);
      if (!point) {
        Broke("linearizable", fmt::format("nothing from revision {} on explains operation {}, of kind {} on \"{}\"",
                                          earliest, began, static_cast<int>(operation->kind), operation->mutation.key));
      }
      running[operation->ended] = point.value_or(earliest);
    }
  }

  std::optional<Revision> EarliestPoint(const Operation& operation, Revision earliest) const {
    if (operation.kind == Operation::Kind::kWrite) {
      return operation.change.revision > earliest ? std::optional(operation.change.revision) : std::nullopt;
    }
    if (operation.kind == Operation::Kind::kList) {
      const Page& page = operation.page;
      const bool timely = operation.range.at == 0 ? page.revision >= earliest : page.revision == operation.range.at;
      if (!timely || !Shows(StateAt(page.revision)->second, operation.range, page)) return std::nullopt;
      return std::max(earliest, StateAt(page.revision)->first);
    }
    for (auto next = StateAt(earliest); next != states_.end(); ++next) {
      const bool fits = operation.kind == Operation::Kind::kConflict
                            ? !Admits(next->second, operation.mutation)
                            : SameRecord(Lookup(next->second, operation.mutation.key), operation.change.after);
      if (fits) return next->first;
    }
    return std::nullopt;
  }

  // A session starts where an earlier one stopped, so this covers resuming as well.
  void CheckWatch(const WatchSession& session) {
    const auto where = [&](Revision at) {
      return fmt::format("{} on \"{}\" from {}", at, session.prefix, session.after);
    };
    std::set<Revision> seen;
    for (const Event& change : session.changes) {
      if (change.revision <= session.after || !seen.insert(change.revision).second) {
        Broke("no repeat", where(change.revision));
      } else if (change.revision != *seen.rbegin() || change.revision > session.position) {
        Broke("ordered", where(change.revision));
      }
      if (!Happened(change) || !change.key().starts_with(session.prefix)) Broke("faithful", where(change.revision));
    }
    for (auto next = changes_.upper_bound(session.after); next != changes_.end(); ++next) {
      const auto& [revision, change] = *next;
      if (revision > session.position) break;
      const bool concerned = (change.before || change.after) && change.key().starts_with(session.prefix);
      if (concerned && !seen.contains(revision)) Broke("no gap", where(revision));
    }
  }

  std::map<Revision, ModelState> states_ = {{0, {}}};
  std::map<Revision, Event> changes_;
};

}  // namespace

std::map<std::string, std::string> CheckAgainstModel(const Transcript& transcript) { return Model(transcript).broken; }

}  // namespace skiff::storage
