#include "controllers/statefulset/ordinal_set.h"

namespace skiff::controllers {

void OrdinalSet::Set(int64_t ordinal, bool member) {
  if (member == (RunOf(ordinal) != runs_.end())) return;
  const int64_t first = LastAbsentUpTo(ordinal - 1) + 1;
  const int64_t last = FirstAbsentFrom(ordinal + 1) - 1;
  runs_.erase(runs_.lower_bound(first), runs_.upper_bound(last));
  if (member) runs_[first] = last;
  if (!member && first < ordinal) runs_[first] = ordinal - 1;
  if (!member && ordinal < last) runs_[ordinal + 1] = last;
}

int64_t OrdinalSet::FirstAbsentFrom(int64_t ordinal) const {
  const auto run = RunOf(ordinal);
  return run == runs_.end() ? ordinal : run->second + 1;
}

int64_t OrdinalSet::LastAbsentUpTo(int64_t ordinal) const {
  const auto run = RunOf(ordinal);
  return run == runs_.end() ? ordinal : run->first - 1;
}

OrdinalSet::Runs::const_iterator OrdinalSet::RunOf(int64_t ordinal) const {
  auto run = runs_.upper_bound(ordinal);
  return run != runs_.begin() && (--run)->second >= ordinal ? run : runs_.end();
}

}  // namespace skiff::controllers
