#include "e2e/tests/testing/budget_checker.h"

#include <algorithm>

#include "api/codec.h"
#include "api/conditions.h"

namespace skiff::e2e {

BudgetChecker::BudgetChecker(client::Client& client, const std::map<std::string, int>& needed)
    : watch_(client.OpenWatch({.verb = client::Verb::kWatch, .resource = client::kEverything}).value()) {
  for (const auto& [name, pods] : needed) accounts_[name].needed = pods;
}

const std::vector<std::string>& BudgetChecker::Violations() {
  for (std::vector<client::WatchEvent> events; !(events = watch_->Next(Deadline()).value()).empty();) {
    for (const client::WatchEvent& event : events) {
      if (event.stored_as == "pods") {
        SeePod(api::Decode<core::v1::Pod>(*event.object), event.type == client::EventType::kDeleted);
      } else if (event.stored_as == "poddisruptionbudgets.policy") {
        SeeBudget(api::Decode<policy::v1::PodDisruptionBudget>(*event.object));
      }
    }
  }
  return violations_;
}

std::vector<std::string> BudgetChecker::Unconverged() {
  Violations();
  std::vector<std::string> names;
  for (const auto& [name, account] : accounts_) {
    const int ready = static_cast<int>(account.ready.size());
    if (account.status.current_healthy() != ready || !account.status.disrupted_pods().empty() ||
        account.status.disruptions_allowed() != std::max(0, ready - account.needed)) {
      names.push_back(name);
    }
  }
  return names;
}

void BudgetChecker::SeePod(const core::v1::Pod& pod, bool removed) {
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  Account& account = accounts_.at(metadata.labels().at("app"));
  const bool evicted = api::Holds(pod.status().conditions(), "DisruptionTarget");
  if (!removed && !evicted && !metadata.has_deletion_timestamp() && api::Holds(pod.status().conditions(), "Ready")) {
    account.ready[metadata.uid()] = metadata.name();
    return;
  }
  if (account.ready.erase(metadata.uid()) == 0) return;
  ++(evicted ? evictions_ : account.excused);
  if (evicted && std::ssize(account.ready) + account.excused < account.needed) {
    violations_.push_back(fmt::format("overdrawn: evicting {} leaves {} ready of the {} needed", metadata.name(),
                                      account.ready.size(), account.needed));
  }
}

void BudgetChecker::SeeBudget(const policy::v1::PodDisruptionBudget& budget) {
  Account& account = accounts_.at(budget.metadata().name());
  account.status = budget.status();
  // What the status allows, and what it has allowed to pods that are still there.
  int promised = account.status.disruptions_allowed();
  for (const auto& [uid, name] : account.ready) promised += account.status.disrupted_pods().contains(name) ? 1 : 0;
  if (promised == 0 || std::ssize(account.ready) - promised >= account.needed) account.excused = 0;
}

}  // namespace skiff::e2e
