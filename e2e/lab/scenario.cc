#include "e2e/lab/scenario.h"

#include <algorithm>

namespace skiff::lab {
namespace {

std::vector<Scenario>& RegisteredScenarios() {
  static std::vector<Scenario> scenarios;
  return scenarios;
}

}  // namespace

Registered::Registered(const Scenario& scenario) {
  std::vector<Scenario>& all = RegisteredScenarios();
  all.insert(std::ranges::upper_bound(all, scenario.place, {}, &Scenario::place), scenario);
}

const std::vector<Scenario>& Scenarios() { return RegisteredScenarios(); }

std::string_view Refusal(const Run& run) { return run.tally().reply == Reply::kRefused ? "refused; " : ""; }

}  // namespace skiff::lab
