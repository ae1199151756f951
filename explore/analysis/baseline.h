#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "explore/analysis/expectation.h"
#include "explore/analysis/names.h"

namespace skiff::explore {

struct Difference {
  ObjectKey object;  // Masked.
  std::string what;  // The rest of a sentence, such as "is missing".
};

// How undisturbed runs end, and what differs among them by chance. Only objects that the controller or the workload
// wrote, in those runs or in the one that is compared, are of interest.
class Baseline {
 public:
  // Fails, naming them, if the runs end with different objects.
  static Result<Baseline> Learn(std::vector<Recording> undisturbed);

  // What is missing, is left over or differs at the end of this run.
  std::vector<Difference> Compare(const Recording& run) const;
  // The objects with a fixed name that stand at its end, but were deleted more often than in any undisturbed run.
  std::vector<Difference> Replaced(const Recording& run) const;
  // Whether the undisturbed controller goes on writing this object to no effect, as one does that has a timer.
  bool IsRoutine(const ObjectKey& masked) const { return routine_.contains(masked); }

  const std::vector<Recording>& runs() const { return runs_; }
  const Names& names() const { return names_; }

 private:
  explicit Baseline(std::vector<Recording> undisturbed) : runs_(std::move(undisturbed)), names_(runs_) {}

  std::set<ObjectKey> WrittenIn(const Recording& run) const;
  std::map<ObjectKey, Group> GroupsIn(const Recording& run, const std::set<ObjectKey>& keys) const;
  std::map<ObjectKey, Expectation> Expect(const std::set<ObjectKey>& keys) const;

  std::vector<Recording> runs_;
  Names names_;
  std::map<ObjectKey, Expectation> expected_;  // Of what they wrote.
  std::set<ObjectKey> routine_;
};

}  // namespace skiff::explore
