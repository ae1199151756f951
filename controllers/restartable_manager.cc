#include "controllers/restartable_manager.h"

#include <mutex>
#include <utility>

namespace skiff::controllers {

RestartableManager::RestartableManager(std::function<std::unique_ptr<Manager>()> start) : start_(std::move(start)) {
  Begin();
}

void RestartableManager::Begin() {
  current_ = std::make_unique<Generation>();
  current_->manager = start_();
  lent_.reset(current_.get(), [](Generation* generation) { generation->unused.Notify(); });
}

void RestartableManager::Restart() {
  const std::lock_guard lock(mutex_);
  current_->ended.Cancel();
  lent_.reset();
  current_->unused.Wait();
  current_.reset();
  Begin();
}

template <typename Call>
auto RestartableManager::Forward(const Call& call) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Generation> generation = lent_;
  lock.unlock();
  const CancellationScope scope(generation->ended);
  return call(*generation->manager);
}

Result<> RestartableManager::Settle(Deadline deadline) {
  return Forward([&](Manager& manager) { return manager.Settle(deadline); });
}

Result<> RestartableManager::Advance(Duration by, Deadline deadline) {
  return Forward([&](Manager& manager) { return manager.Advance(by, deadline); });
}

Result<> RestartableManager::Pause(std::string_view controller) {
  return Forward([&](Manager& manager) { return manager.Pause(controller); });
}

Result<> RestartableManager::Resume(std::string_view controller) {
  return Forward([&](Manager& manager) { return manager.Resume(controller); });
}

Result<v1::StepResult> RestartableManager::Step(std::string_view controller) {
  return Forward([&](Manager& manager) { return manager.Step(controller); });
}

std::vector<v1::ControllerState> RestartableManager::States() {
  return Forward([](Manager& manager) { return manager.States(); });
}

Result<> RestartableManager::WhileStopped(const std::function<Result<>()>& work) {
  return Forward([&](Manager& manager) { return manager.WhileStopped(work); });
}

}  // namespace skiff::controllers
