#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/fiber.h"
#include "base/random.h"
#include "client/client.h"
#include "controllers/known_controllers.h"
#include "proto/control.pb.h"

namespace skiff::controllers {

// Runs controllers until it is destroyed. Thread-safe. An unknown controller is kNotFound, with the names there are.
// A call that waits ends with kServiceUnavailable when its caller is cancelled, as base/cancellation.h describes.
class Manager {
 public:
  // Runs the known controllers that the options select, on a loop of its own.
  static std::unique_ptr<Manager> Start(client::Client& client, Clock& clock, ManagerOptions options);
  [[deprecated("leave out the Random")]] static std::unique_ptr<Manager> Start(client::Client& client, Clock& clock,
                                                                               Random& /*random*/,
                                                                               ManagerOptions options) {
    return Start(client, clock, std::move(options));
  }
  // Runs these controllers on the calling fiber's loop, so that they can share state with its other fibers.
  static std::unique_ptr<Manager> StartOnThisLoop(client::Client& client, Clock& clock,
                                                  std::vector<ControllerDescriptor> controllers);
  virtual ~Manager() = default;

  // Returns once no running controller has work that is due. Else kTimeout, naming who is busy with what. Waits in
  // real time end as soon as nothing else is left to do.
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
