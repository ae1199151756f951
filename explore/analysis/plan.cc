#include "explore/analysis/plan.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"

namespace skiff::explore {
namespace {

std::string Ordinal(int number) {
  constexpr std::string_view kEndings[] = {"th", "st", "nd", "rd"};
  const bool regular = number % 10 > 3 || number % 100 / 10 == 1;
  return fmt::format("{}{}", number, kEndings[regular ? 0 : number % 10]);
}

// What the undisturbed runs say of one moment.
struct Sightings {
  size_t runs = 0;
  bool sent = false;                   // To the controller, in any of them.
  bool rewindable = false;             // In any: the controller lists this resource in a way that a rewind can reach.
  bool workload_writes_later = false;  // In any.
};

std::map<Moment, Sightings> SightingsIn(const std::vector<Recording>& runs, const Names& names) {
  std::map<Moment, Sightings> all;
  for (const Recording& run : runs) {
    const std::vector<Moment> moments = MomentsOf(run, names);
    bool workload_writes_later = false;
    for (size_t i = moments.size(); i-- > 0;) {
      Sightings& sightings = all[moments[i]];
      ++sightings.runs;
      sightings.sent |= run.changes[i].sent;
      sightings.rewindable |= run.listed_at_any_age.contains(run.changes[i].key.resource);
      sightings.workload_writes_later |= workload_writes_later;
      workload_writes_later |= run.changes[i].author == Author::kWorkload;
    }
  }
  return all;
}

bool StrikesWrites(Fault fault) { return fault <= Fault::kRefusal; }

std::vector<Plan> VariantsOf(Fault fault, const Moment& moment) {
  if (StrikesWrites(fault) && moment.author != Author::kController) return {};
  if (fault == Fault::kStale || fault == Fault::kMissed) return {{fault, moment}, {fault, moment, 0, true}};
  if (fault != Fault::kRefusal) return {{fault, moment}};
  // To a create or a delete, 409 says that the object exists or is another, which a controller may well believe.
  if (moment.verb == "create" || moment.verb == "delete") return {{fault, moment, 500}};
  return {{fault, moment, 409}, {fault, moment, 500}};
}

bool CanDiffer(const Plan& plan, const Sightings& sightings) {
  if (StrikesWrites(plan.fault)) return true;
  if (plan.fault == Fault::kRewind) return sightings.rewindable;
  return sightings.sent && (!plan.past_next_write || sightings.workload_writes_later);
}

}  // namespace

std::string_view AuthorName(Author author) {
  constexpr std::string_view kNames[] = {"controller", "workload", "cluster"};
  return kNames[static_cast<size_t>(author)];
}

std::string Moment::Text() const {
  return fmt::format("the {}'s {} {} of {}{}", AuthorName(author), Ordinal(count), verb,
                     subresource.empty() ? "" : "the " + subresource + " of ", object.Text());
}

Moment MomentCounter::Peek(const Change& change, const Aliases& aliases) const {
  Moment moment{change.author, change.verb, change.subresource, names_.Mask(change.key, aliases)};
  const auto earlier = counts_.find(moment);
  moment.count = earlier == counts_.end() ? 1 : earlier->second + 1;
  return moment;
}

Moment MomentCounter::Count(const Change& change, const Aliases& aliases) {
  Moment moment = Peek(change, aliases);
  ++counts_[{moment.author, moment.verb, moment.subresource, moment.object}];
  return moment;
}

std::vector<Moment> MomentsOf(const Recording& run, const Names& names) {
  MomentCounter counter(names);
  std::vector<Moment> moments;
  moments.reserve(run.changes.size());
  for (const Change& change : run.changes) moments.push_back(counter.Count(change, run.aliases));
  return moments;
}

std::string Plan::Name() const {
  std::string name(FaultName(fault));
  if (status != 0) name += fmt::format("-{}", status);
  if (past_next_write) name += "-long";
  if (moment.author != Author::kController) name += fmt::format("-{}", AuthorName(moment.author));
  name += "-" + moment.verb + (moment.subresource.empty() ? "" : "-" + moment.subresource);
  name += fmt::format(":{}:{}", moment.object.Text(), moment.count);
  // So that it needs no quotes in a shell.
  std::erase_if(name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0 && !Contains("-./:_", c); });
  return name;
}

std::string Plan::Text() const {
  const std::string write = moment.Text();
  const std::string held =
      fmt::format("The controller's watch of {} showed nothing from {} on, until {}", moment.object.resource, write,
                  past_next_write ? "after the workload's next write" : "the controller was quiet");
  switch (fault) {
    case Fault::kCrash:
      return fmt::format("Right after {} was stored, the controller was killed and started again.", write);
    case Fault::kLostReply:
      return fmt::format("The server stored {}, but answered 504.", write);
    case Fault::kRefusal:
      return fmt::format("The server refused {} with {}, once.", write, status);
    case Fault::kStale:
      return held + ". Then it caught up.";
    case Fault::kMissed:
      return held + ". Then it ended with 410, so the controller never saw the states in between.";
    case Fault::kRewind:
      break;
  }
  return fmt::format(
      "After the workload, the controller was restarted. Its caches showed the cluster as it was just before {}, until "
      "it was quiet. Then they caught up.",
      write);
}

Plans MakePlans(const std::vector<Recording>& undisturbed, const Names& names, const std::set<Fault>& faults) {
  const std::map<Moment, Sightings> sightings = SightingsIn(undisturbed, names);
  const std::vector<Moment> moments = MomentsOf(undisturbed.front(), names);
  std::set<std::string> watched;
  for (const auto& [moment, seen] : sightings) {
    if (seen.sent || seen.rewindable) watched.insert(moment.object.resource);
  }
  Plans made;
  bool restarts = false;
  for (const Fault fault : faults) {
    // A fault at a write that stores nothing leaves the cluster as one at the next or the last write does.
    if (StrikesWrites(fault)) made.pruned += std::ranges::min(undisturbed, {}, &Recording::idle_writes).idle_writes;
    for (const Moment& moment : moments) {
      const Sightings& seen = sightings.at(moment);
      if (seen.runs < undisturbed.size()) continue;
      if (!StrikesWrites(fault) && !watched.contains(moment.object.resource)) continue;
      for (const Plan& plan : VariantsOf(fault, moment)) {
        // Even a rewind that no list shows is a restart after the workload, which is worth one plan.
        const bool first_rewind = fault == Fault::kRewind && !std::exchange(restarts, true);
        if (first_rewind || CanDiffer(plan, seen)) {
          made.plans.push_back(plan);
        } else {
          ++made.pruned;
        }
      }
    }
  }
  return made;
}

std::optional<Plan> FindPlan(const std::vector<Recording>& undisturbed, const Names& names, std::string_view name) {
  for (const auto& [moment, seen] : SightingsIn(undisturbed, names)) {
    for (size_t fault = 0; fault < kFaultNames.size(); ++fault) {
      for (const Plan& plan : VariantsOf(static_cast<Fault>(fault), moment)) {
        if (plan.Name() == name) return plan;
      }
    }
  }
  return std::nullopt;
}

}  // namespace skiff::explore
