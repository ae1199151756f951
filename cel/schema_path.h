#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "cel/shape.h"

namespace skiff::cel {

// The steps by which Kubernetes' estimate looks up a size in the schema, such as self, ports, @items, name.
// It has two warts, and both decide which rules are accepted:
// - The first step stands for `self` whatever it is. So the items of a list that a call returns have the size of self.
// - Paths are Go slices, so two that extend one path may share their last step. In `x.a.all(y, x.b.size() > 0)` the
//   loop is taken to be as long as x.b if the path of x has three steps, since it then has room for a fourth.
class SchemaPath {
 public:
  static constexpr std::string_view kItems = "@items";  // Or the values of a map.
  static constexpr std::string_view kKeys = "@keys";
  static constexpr std::string_view kIndexes = "@indices";

  bool empty() const { return length_ == 0; }
  // The step must outlive the path.
  SchemaPath Then(std::string_view step) const;
  // A copy that shares nothing.
  SchemaPath Detached() const;
  // Nothing if it leads nowhere.
  std::optional<double> MaxSizeIn(const Shape& self) const;

 private:
  std::shared_ptr<std::vector<std::string_view>> steps_;  // Its size is the slice's capacity.
  size_t length_ = 0;
};

}  // namespace skiff::cel
