#pragma once

#include "containers/environment.h"
#include "containers/mirror.h"
#include "containers/pod/state.h"
#include "containers/recorder.h"
#include "containers/site.h"
#include "kubelet/restart.h"

namespace skiff::containers {

using kubelet::kInitialBackOff;

template <typename T>
[[deprecated("use ListDecoded")]] std::vector<std::shared_ptr<const T>> Snapshot(const Mirror<T>& mirror) {
  std::vector<std::shared_ptr<const T>> objects;
  for (const auto& [key, object] : mirror.objects()) objects.push_back(object);
  return objects;
}

struct [[deprecated("use NodeState")]] NodeContext {
  client::Client& client;
  const Clock& clock;
  const Runtime site;
  Recorder events;
  Mirror<core::v1::Pod> pods;
  Mirror<core::v1::Service> services;
  Mirror<discovery::v1::EndpointSlice> slices;
  bool engine_ready = false;
  bool stopping = false;
};

struct [[deprecated("use PodState")]] PodContext {
  NodeContext& node;
  std::shared_ptr<const core::v1::Pod> pod;
  const std::string uid;
  const std::filesystem::path folder;
  const DataReader read_data;
  std::function<void()> changed;
  std::string anchor_id;
  std::string address;
};

// Today's states, as copies of the contexts that Refresh brings up to date.
namespace released {

struct NodeCopy {
  explicit NodeCopy(NodeContext& from) : source(from), state{from.client, from.clock, RealTimer(), from.site} {
    state.record = [&from](const core::v1::ObjectReference& subject, const controllers::Event& event, Time) {
      from.events.Add({subject, event.type == controllers::Event::Type::kWarning, event.reason, event.message},
                      subject.field_path());
    };
    Refresh();
  }

  void Refresh() {
    state.services = Snapshot(source.services);
    state.slices = Snapshot(source.slices);
    state.engine_ready = source.engine_ready;
    state.stopping = source.stopping;
  }

  NodeContext& source;
  NodeState state;
};

struct PodCopy {
  explicit PodCopy(const PodContext& from)
      : source(from),
        node(from.node),
        state{node.state, from.pod, from.uid, from.folder, from.read_data, [&from] { from.changed(); }} {
    Refresh();
  }

  void Refresh() {
    node.Refresh();
    state.pod = source.pod;
    state.sandbox_id = source.anchor_id;
    state.address = source.address;
  }

  const PodContext& source;
  NodeCopy node;
  PodState state;
};

}  // namespace released

}  // namespace skiff::containers
