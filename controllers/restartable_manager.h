#pragma once

#include <functional>
#include <memory>

#include "base/cancellation.h"
#include "controllers/manager.h"

namespace skiff::controllers {

// Stands for a manager that can be replaced while it is being called. Thread-safe.
class RestartableManager final : public Manager {
 public:
  explicit RestartableManager(std::function<std::unique_ptr<Manager>()> start);

  // Cancels the calls in flight and waits for them. Those that come meanwhile go to the new manager.
  void Restart();

  Result<> Settle(Deadline deadline) override;
  Result<> Advance(Duration by, Deadline deadline) override;
  Result<> Pause(std::string_view controller) override;
  Result<> Resume(std::string_view controller) override;
  Result<v1::StepResult> Step(std::string_view controller) override;
  std::vector<v1::ControllerState> States() override;
  Result<> WhileStopped(const std::function<Result<>()>& work) override;

 private:
  struct Generation {
    std::unique_ptr<Manager> manager;
    Cancellation ended;
    Signal unused;
  };

  void Begin();
  template <typename Call>
  auto Forward(const Call& call);

  const std::function<std::unique_ptr<Manager>()> start_;
  FiberMutex mutex_;
  std::unique_ptr<Generation> current_;  // Guarded by mutex_.
  std::shared_ptr<Generation> lent_;     // The same, for calls to share. The last to let go says that it is unused.
};

}  // namespace skiff::controllers
