#pragma once

#include "containers/context.h"
#include "containers/pod/container_worker.h"
#include "containers/probes.h"

namespace skiff::containers {

class [[deprecated("use ContainerWorker")]] ContainerRunner {
 public:
  using Role = kubelet::ContainerRole;

  ContainerRunner(PodContext& context, std::string name, Role role)
      : pod_(context), worker_(pod_.state, std::move(name), role) {}

  Role role() const { return worker_.Facts().role; }
  const core::v1::ContainerStatus& status() const { return worker_.status(); }
  bool active() const { return worker_.Facts().active; }
  bool Succeeded() const { return worker_.Facts().exit_code == 0; }
  bool Done() const { return kubelet::IsDone(pod_.source.pod->spec().restart_policy(), worker_.Facts()); }
  bool RanSince(Time time) const { return worker_.RanSince(time); }

  Result<> Adopt(const std::vector<ListedContainer>& containers) { return Refreshed().Adopt(containers); }
  void RunAgain() { worker_.RunAgain(); }
  void Start() { Refreshed().Start(); }
  void Stop(Deadline deadline) { Refreshed().Stop(deadline); }
  void Wake() { Refreshed().Wake(); }
  void Suspect() { Refreshed().Resync(); }

 private:
  ContainerWorker& Refreshed() {
    pod_.Refresh();
    return worker_;
  }

  released::PodCopy pod_;
  ContainerWorker worker_;
};

}  // namespace skiff::containers
