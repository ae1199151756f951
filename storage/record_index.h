#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "storage/store.h"

namespace skiff::storage {

// Records by their terms, as an IndexQuery asks for them. Not thread-safe.
class RecordIndex {
 public:
  explicit RecordIndex(decltype(IndexQuery::terms_of) terms_of) : terms_of_(std::move(terms_of)) {}

  void Add(const RecordPtr& record);
  void Remove(const RecordPtr& record);
  bool empty() const { return size_ == 0; }

  // A record counts once for each of the terms that it has.
  size_t Count(std::span<const std::string> terms) const;
  // The first records after the key that have any of the terms, in key order.
  std::vector<RecordPtr> Find(std::span<const std::string> terms, std::string_view after_key, size_t most) const;

 private:
  struct ByKey {
    using is_transparent = void;
    static std::string_view KeyOf(std::string_view key) { return key; }
    static std::string_view KeyOf(const RecordPtr& record) { return record->key; }
    bool operator()(const auto& a, const auto& b) const { return KeyOf(a) < KeyOf(b); }
  };

  const decltype(IndexQuery::terms_of) terms_of_;
  std::unordered_map<std::string, std::set<RecordPtr, ByKey>> by_term_;
  size_t size_ = 0;
};

}  // namespace skiff::storage
