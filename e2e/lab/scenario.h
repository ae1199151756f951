#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "e2e/lab/run.h"

namespace skiff::lab {

// What a scenario saw at its end.
struct Verdict {
  bool good = false;
  std::string outcome;
  int lost_updates = 0;  // Acknowledged writes of others that vanished.
};

struct Scenario {
  int place = 0;  // Among the rows.
  std::string_view name;
  std::string_view title;
  std::string_view about;  // What happens, and what counts as good.
  Verdict (*play)(Run& run) = nullptr;
  const api::Resource& (*workload)() = api::ResourceOf<apps::v1::Deployment>;
};

// A file in scenarios/ adds itself by defining one of these.
struct Registered {
  explicit Registered(const Scenario& scenario);
};

const std::vector<Scenario>& Scenarios();

// "refused; " if the caller was, to start an outcome with.
std::string_view Refusal(const Run& run);

}  // namespace skiff::lab
