#include "apiserver/registry/indexed_reads.h"

#include <algorithm>
#include <set>
#include <utility>

#include "apiserver/registry/keys.h"

namespace skiff::apiserver {

std::vector<Bytes> ReadIndexed(const storage::Store& store, std::string prefix, const storage::IndexQuery& query) {
  const std::set<std::string> wanted(query.any_of.begin(), query.any_of.end());
  const auto holds = [&](const storage::Record& record) {
    return std::ranges::any_of(query.terms_of(record), [&](const std::string& term) { return wanted.contains(term); });
  };
  const storage::Page page = store.List({.prefix = std::move(prefix), .accept = holds, .queries = {query}}).value();
  std::vector<Bytes> objects;
  for (const storage::RecordPtr& record : page.records) objects.push_back(ObjectIn(record));
  return objects;
}

std::vector<Bytes> ReadWhere(const storage::Store& store, const api::Resource& resource, std::string index,
                             std::function<bool(std::string_view object)> test) {
  const auto terms_of = [test = std::move(test)](const storage::Record& record) {
    return std::vector<std::string>(test(record.value) ? 1 : 0);
  };
  return ReadIndexed(store, KeyPrefix(resource), {std::move(index), terms_of, {""}});
}

}  // namespace skiff::apiserver
