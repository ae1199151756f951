#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "explore/analysis/names.h"

namespace skiff::explore {

enum class Fault { kCrash, kLostReply, kRefusal, kStale, kMissed, kRewind };
inline constexpr std::array<std::string_view, 6> kFaultNames = {"crash", "lost-reply", "refusal",
                                                                "stale", "missed",     "rewind"};

inline std::string_view FaultName(Fault fault) { return kFaultNames[static_cast<size_t>(fault)]; }
std::string_view AuthorName(Author author);

// A write, in terms that hold in every run: "the controller's 2nd update of widgets/default/web".
struct Moment {
  Author author = Author::kController;
  std::string verb;
  std::string subresource;
  ObjectKey object;  // Masked.
  int count = 0;     // Among the stored writes that agree in all of the above, from 1.

  std::string Text() const;
  auto operator<=>(const Moment&) const = default;
};

// Tells the moments of one run, as its changes come.
class MomentCounter {
 public:
  explicit MomentCounter(const Names& names) : names_(names) {}

  // The moment that this change would be, if it came next.
  Moment Peek(const Change& change, const Aliases& aliases) const;
  Moment Count(const Change& change, const Aliases& aliases);

 private:
  const Names& names_;
  std::map<Moment, int> counts_;  // By the moment without its count.
};

std::vector<Moment> MomentsOf(const Recording& run, const Names& names);

// One fault at one moment. A crash and a lost reply follow that write, and a refusal takes its place. Events are held
// from that write on, and a rewind shows the state just before it.
struct Plan {
  Fault fault = Fault::kCrash;
  Moment moment;
  int status = 0;                // What a refusal answers.
  bool past_next_write = false;  // Events are held until the quiet after the workload's next write, not the first.

  // Made of the plan alone, so it is the same in every exploration: "crash-create:secrets/default/web:1".
  std::string Name() const;
  // What the controller meets, as a sentence.
  std::string Text() const;
};

struct Plans {
  std::vector<Plan> plans;
  int pruned = 0;  // How many more there would be, if they could differ from these.
};

// For the moments that all the runs have; by fault, and then in the order of the first run.
Plans MakePlans(const std::vector<Recording>& undisturbed, const Names& names, const std::set<Fault>& faults);
// Also one that is pruned, or whose moment only some of the runs have.
std::optional<Plan> FindPlan(const std::vector<Recording>& undisturbed, const Names& names, std::string_view name);

}  // namespace skiff::explore
