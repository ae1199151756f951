#pragma once

#include <cstddef>
#include <vector>

namespace skiff::lab {

// Walks every path through a deterministic program that asks which way to go, by running it again and again:
//
//   Choices choices;
//   do { Play(choices); } while (choices.NextPath());
class Choices {
 public:
  // Which of `count` ways this run takes. The first run always takes way 0.
  size_t Choose(size_t count) {
    if (abandoned_) return 0;
    if (depth_ == path_.size()) path_.push_back({0, count});
    return path_[depth_++].taken;
  }

  // Says that this run has turned out to repeat another. No more paths branch off it.
  void Abandon() { abandoned_ = true; }
  bool abandoned() const { return abandoned_; }

  // Starts the next run. False once every path has been run.
  bool NextPath() {
    depth_ = 0;
    abandoned_ = false;
    while (!path_.empty() && ++path_.back().taken == path_.back().count) path_.pop_back();
    return !path_.empty();
  }

 private:
  struct Fork {
    size_t taken;
    size_t count;
  };

  std::vector<Fork> path_;
  size_t depth_ = 0;
  bool abandoned_ = false;
};

}  // namespace skiff::lab
