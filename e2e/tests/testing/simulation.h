#pragma once

#include <fmt/ranges.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/random.h"
#include "e2e/harness/cluster.h"

namespace skiff::e2e {

// A cluster on which one seed picks every move, and the moves that any simulation can make.
class Simulation {
 public:
  explicit Simulation(uint64_t seed) : random_(seed), cluster_(harness::Deterministic(seed)) {}

  void Wait() {
    const std::chrono::seconds time(Pick({0, 1, 5, 20, 40}));
    moves_.push_back("wait " + FormatDuration(time));
    cluster_.controls().Advance(time, std::chrono::minutes(1)).value();
  }

  void Restart() {
    moves_.emplace_back("restart the controllers");
    cluster_.RestartControllers();
  }

  harness::Cluster& cluster() { return cluster_; }
  std::string Story() const { return fmt::to_string(fmt::join(moves_, "\n")); }

 protected:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }

  // Has the next few such writes conflict, fail or lose their reply. An empty resource or verb stands for any.
  void SpoilWrites(std::string user, std::string resource, std::string verb = "") {
    v1::Fault fault;
    fault.set_user(std::move(user));
    fault.set_resource(std::move(resource));
    fault.set_verb(std::move(verb));
    fault.set_effect(Pick({"conflict", "lost-reply", "lost-reply", "error"}));
    fault.set_times(1 + static_cast<int>(random_.Below(3)));
    moves_.push_back(
        fmt::format("{} {} times on {:?} {:?}", fault.effect(), fault.times(), fault.verb(), fault.resource()));
    cluster_.controls().AddFault(fault).value();
  }

  Random random_;
  harness::Cluster cluster_;
  std::vector<std::string> moves_;
};

}  // namespace skiff::e2e
