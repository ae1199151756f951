#pragma once

#include <string>
#include <utility>
#include <vector>

namespace skiff {

// Text in columns, three spaces apart. Control characters in cells are escaped.
class Grid {
 public:
  explicit Grid(std::string indent = "") : indent_(std::move(indent)) {}

  void Add(std::vector<std::string> cells);
  // The rows added since the last call. Columns never narrow, so a stream of rows stays aligned.
  std::string Take();

 private:
  std::string indent_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<size_t> widths_;
};

}  // namespace skiff
