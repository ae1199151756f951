#pragma once

#include <cstdint>
#include <map>

namespace skiff::controllers {

// Ordinals, held as runs, so that the nearest one that is not among them is found without a walk.
class OrdinalSet {
 public:
  void Set(int64_t ordinal, bool member);

  int64_t FirstAbsentFrom(int64_t ordinal) const;
  int64_t LastAbsentUpTo(int64_t ordinal) const;

 private:
  using Runs = std::map<int64_t, int64_t>;  // From the first to the last. No two touch.

  // The end if there is none.
  Runs::const_iterator RunOf(int64_t ordinal) const;

  Runs runs_;
};

}  // namespace skiff::controllers
