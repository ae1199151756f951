#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "controllers/leaderelection/leader_elector.h"
#include "controllers/manager.h"

namespace skiff::controllers {

// Runs a manager for as long as this process holds the Lease, and stands by for as long as it does not. When it is
// destroyed it stops the manager and then frees the Lease.
class Election {
 public:
  // Called at the start of each term, with a client that refuses writes once the term is over.
  using StartManager = std::function<std::unique_ptr<Manager>(client::Client&)>;

  Election(client::Client& client, StartManager start_manager);
  ~Election();

 private:
  void Campaign();

  LeaderElector elector_;
  const StartManager start_manager_;
  Signal stop_;
  std::thread thread_{[this] { Campaign(); }};
};

}  // namespace skiff::controllers
