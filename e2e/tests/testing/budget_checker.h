#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/client.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::e2e {

// Follows every write in a cluster, and checks that no budget is ever overdrawn: that the eviction of a ready pod
// leaves as many ready as are needed. Pods that were lost in other ways are excused until the budget's status has
// caught up. It shares no code with the controller or the server.
class BudgetChecker {
 public:
  // How many pods each budget must keep. It has the name of their label "app".
  BudgetChecker(client::Client& client, const std::map<std::string, int>& needed);

  // Checks the writes since the last call.
  const std::vector<std::string>& Violations();
  // The budgets whose status does not tell how things stand.
  std::vector<std::string> Unconverged();
  int evictions() const { return evictions_; }

 private:
  struct Account {
    int needed = 0;
    std::map<std::string, std::string> ready;  // Pods' names, by UID.
    int excused = 0;
    policy::v1::PodDisruptionBudgetStatus status;
  };

  void SeePod(const core::v1::Pod& pod, bool removed);
  void SeeBudget(const policy::v1::PodDisruptionBudget& budget);

  std::unique_ptr<client::Watch> watch_;
  std::map<std::string, Account> accounts_;
  int evictions_ = 0;
  std::vector<std::string> violations_;
};

}  // namespace skiff::e2e
