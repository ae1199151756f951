#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/fiber.h"
#include "containers/engine/runtime.h"
#include "containers/pod/probe_runner.h"
#include "containers/pod/timer.h"

namespace skiff::containers {

// A running container, as its probes and hooks need to know it.
struct ActionTarget {
  Engine engine;
  core::v1::Container container;
  std::string id;
  std::string address;
  net::SocketSource sockets;
};

// Shutting the group down ends the action. kServiceUnavailable if the engine gave no verdict; other errors are the
// container's.
Result<> RunProbe(const ActionTarget& target, const core::v1::ProbeHandler& handler, Deadline deadline,
                  const std::shared_ptr<net::SocketGroup>& group);
// Any hook but a sleep.
Result<> RunHook(const ActionTarget& target, const core::v1::LifecycleHandler& handler, Deadline deadline,
                 const std::shared_ptr<net::SocketGroup>& group);

// Runs one probe each period, on a fiber of the caller's loop, for as long as it lives.
class Prober {
 public:
  // `decisive` once as many results in a row have agreed as the probe's threshold asks. It must not wait.
  using Report = std::function<void(const Result<>& result, bool decisive)>;

  Prober(ActionTarget target, core::v1::Probe probe, Deadline container_start, Report report,
         Timer& timer = RealTimer());
  ~Prober();

 private:
  void Run(Deadline first);
  Result<> ProbeOnce(Duration timeout);

  const ActionTarget target_;
  const core::v1::Probe probe_;
  const Report report_;
  Timer& timer_;
  const std::shared_ptr<net::SocketGroup> group_ = std::make_shared<net::SocketGroup>();
  ProbeRunner runner_{target_.engine.Within(group_), target_.id};
  Signal stopped_;
  TaskGroup fiber_;
};

}  // namespace skiff::containers
