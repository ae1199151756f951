#pragma once

#include "containers/container_runner.h"
#include "containers/pod/pod_worker.h"

namespace skiff::containers {

class [[deprecated("use PodWorker")]] PodRunner {
 public:
  PodRunner(NodeContext& node, std::shared_ptr<const core::v1::Pod> pod)
      : node_(node), worker_(node_.state, std::move(pod), [this] { changed_.Notify(); }) {}

  void Run() {
    bool running = true;
    TaskGroup writer;
    writer.Spawn(*Loop::Current(), [&] {
      for (; running; changed_.Wait(After(std::chrono::seconds(1)))) Write(Refreshed().Reconcile());
    });
    Refreshed().Run();
    running = false;
    changed_.Notify();
  }

  void Update(std::shared_ptr<const core::v1::Pod> pod) { Refreshed().Update(std::move(pod)); }
  void Wake() { Refreshed().Wake(); }
  void Suspect() { Refreshed().Resync(); }

 private:
  PodWorker& Refreshed() {
    node_.Refresh();
    return worker_;
  }

  void Write(const controllers::Plan& plan) {
    for (const std::vector<controllers::Action>& stage : plan.stages) {
      const Result<client::Response> written = node_.source.client.Do(stage.front().request);
      if (!written.ok() || stage.front().request.verb != client::Verb::kUpdate) return;
      Update(std::make_shared<const core::v1::Pod>(
          api::Decode<core::v1::Pod>(api::WithoutManagedFields(*written->object))));
    }
  }

  released::NodeCopy node_;
  Signal changed_;
  PodWorker worker_;
};

}  // namespace skiff::containers
