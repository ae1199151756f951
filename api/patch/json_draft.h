#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/json.h"

namespace skiff::api {

// A JSON value while a patch edits it. An edit costs about the same however large the value that it moves, and however
// long the list that it is made in. A key is a member's name, or an index, which counts from the end if it is negative.
class JsonDraft {
 public:
  using Ptr = std::unique_ptr<JsonDraft>;

  explicit JsonDraft(Json value) : value_(std::move(value)), depth_bound_(JsonDepth(value_)) {}
  JsonDraft(Json value, int depth_bound) : value_(std::move(value)), depth_bound_(depth_bound) {}

  bool is_object() const { return value_.is_object(); }
  bool is_structured() const { return value_.is_structured(); }

  // These are for a structured value. Each gives null or false if the key names no place.
  JsonDraft* Find(const std::string& key);
  Ptr Take(const std::string& key);
  // In a list it goes before the element at the index, or last for "-".
  bool Add(const std::string& key, Ptr part);

  // No less than its JsonDepth, provided that Deepen is told of all that is added below it.
  int depth_bound() const { return depth_bound_; }
  void Deepen(int depth) { depth_bound_ = std::max(depth_bound_, depth); }

  // These cost as much as the value is large, and end the life of the drafts within it.
  Json& Flatten();
  int MeasureDepth() { return depth_bound_ = JsonDepth(Flatten()); }

 private:
  using Block = std::vector<uint32_t>;
  struct Position {
    Block* block;
    Block::iterator slot;
  };

  // `spare` is 1 if the place after the last element counts.
  std::optional<Position> PositionOf(std::string_view key, size_t spare = 0);
  Ptr Open(Json& part) const;

  // The parts that have drafts of their own are null in here. A list's elements stay in their slots, in any order.
  Json value_;
  int depth_bound_;
  std::map<std::string, Ptr> members_;
  std::map<uint32_t, Ptr> elements_;  // By slot.
  std::vector<Block> order_;          // A list's slots, once it has been looked into.
  size_t length_ = 0;                 // Of all the blocks together.
};

}  // namespace skiff::api
