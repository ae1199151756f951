#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "api/json.h"
#include "base/error.h"

namespace skiff::api {

// The way from a document's root to the value in hand. Each step lives on the stack of the call that took it, so a
// path costs nothing until something goes wrong.
class FieldPath {
 public:
  FieldPath() = default;

  FieldPath Key(std::string_view key) const { return {this, key, kNoIndex}; }
  FieldPath Index(size_t index) const { return {this, {}, index}; }

  bool at_root() const { return parent_ == nullptr; }
  // Such as "spec.ports[0].name".
  std::string Text() const;
  // kBadRequest, with this field in its message and as its cause.
  Error Refuse(std::string_view why) const;
  // Adds `<what> field "<path>"`, unless there are already more warnings than anyone would read.
  void Warn(FieldWarnings* warnings, std::string_view what) const;

 private:
  static constexpr size_t kNoIndex = -1;

  FieldPath(const FieldPath* parent, std::string_view key, size_t index) : parent_(parent), key_(key), index_(index) {}

  const FieldPath* parent_ = nullptr;
  std::string_view key_;
  size_t index_ = kNoIndex;
};

}  // namespace skiff::api
