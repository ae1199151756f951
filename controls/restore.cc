#include "controls/restore.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unordered_map>

#include "api/object.h"
#include "apiserver/registry/keys.h"

namespace skiff {
namespace {

bool SameButForVersion(const storage::Record& a, const storage::Record& b) {
  return &a == &b || api::WithResourceVersion(a.value, 0) == api::WithResourceVersion(b.value, 0);
}

// Removals come first, so that at no point of the sequence do two objects hold what only one may.
std::vector<storage::Mutation> ChangesBetween(const Records& current, const Records& wanted, const Bytes& audit) {
  std::unordered_map<std::string_view, const storage::Record*> unmatched;
  for (const storage::RecordPtr& record : current) unmatched.emplace(record->key, record.get());
  unmatched.erase(apiserver::kSharedCredentialsKey);

  std::vector<storage::Mutation> replaced;
  std::vector<storage::Mutation> writes;
  for (const storage::RecordPtr& record : wanted) {
    if (record->key == apiserver::kSharedCredentialsKey) continue;
    storage::Revision expected = 0;
    if (const auto match = unmatched.extract(record->key)) {
      const storage::Record& held = *match.mapped();
      if (SameButForVersion(held, *record)) continue;
      if (api::MetaView(held.value).uid() == api::MetaView(record->value).uid()) {
        expected = held.revision;
      } else {
        replaced.push_back({held.key, held.revision, std::nullopt, audit});
      }
    }
    writes.push_back({record->key, expected, record->value, audit});
  }

  std::vector<storage::Mutation> changes;
  for (const storage::RecordPtr& record : current) {
    if (unmatched.contains(record->key)) changes.push_back({record->key, record->revision, std::nullopt, audit});
  }
  std::ranges::move(replaced, std::back_inserter(changes));
  std::ranges::move(writes, std::back_inserter(changes));
  return changes;
}

}  // namespace

Result<> MakeStoreHold(storage::Store& store, const Records& records, const Bytes& audit, storage::ClockMark clock) {
  return store.Rewrite([&] { return ChangesBetween(store.List({})->records, records, audit); }, clock);
}

}  // namespace skiff
