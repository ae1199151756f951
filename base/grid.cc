#include "base/grid.h"

#include <algorithm>

#include "base/text.h"

namespace skiff {

void Grid::Add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = Printable(cells[i]);
    widths_[i] = std::max(widths_[i], CountCodePoints(cells[i]));
  }
  rows_.push_back(std::move(cells));
}

std::string Grid::Take() {
  constexpr size_t kGap = 3;
  std::string text;
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    std::string line = indent_;
    for (size_t i = 0; i < row.size(); ++i)
      line += row[i] + std::string(widths_[i] - CountCodePoints(row[i]) + kGap, ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace skiff
