#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/fiber.h"
#include "base/random.h"
#include "client/client.h"
#include "proto/control.pb.h"

namespace skiff::controllers {

// The names that a flag such as "*,-autoscaler" selects. The error for an unknown one lists those there are.
Result<std::vector<std::string>> SelectControllers(std::string_view flag);

struct ManagerOptions {
  std::vector<std::string> controllers;
  // False where something else runs the pods; the "node" controller is then left out.
  bool simulate_node = true;
  bool fixes = true;
  Duration autoscaler_period = std::chrono::seconds(15);
  // Controllers act only inside Settle, Advance and Step, so that what they do cannot depend on timing.
  bool lockstep = false;
};

// Runs controllers on a loop of its own, until it is destroyed. Thread-safe. An unknown controller is kNotFound, with
// the names there are.
class Manager {
 public:
  static std::unique_ptr<Manager> Start(client::Client& client, Clock& clock, Random& random, ManagerOptions options);
  virtual ~Manager() = default;

  // Returns once no running controller has work that is due. Else kTimeout, naming who is busy with what.
  virtual Result<> Settle(Deadline deadline) = 0;
  // Settles, then moves the clock from timer to timer, settling at each.
  virtual Result<> Advance(Duration by, Deadline deadline) = 0;

  // Returns once the controller's writes in flight have landed.
  virtual Result<> Pause(std::string_view controller) = 0;
  virtual Result<> Resume(std::string_view controller) = 0;
  virtual Result<v1::StepResult> Step(std::string_view controller) = 0;
  virtual std::vector<v1::ControllerState> States() = 0;

  // Runs `work` while no controller acts. Afterwards they start from all that it wrote, with nothing remembered.
  virtual Result<> WhileStopped(const std::function<Result<>()>& work) = 0;
};

}  // namespace skiff::controllers
