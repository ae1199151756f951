#pragma once

#include <functional>
#include <memory>
#include <string>

#include "containers/engine/runtime.h"
#include "containers/mirror.h"
#include "containers/pod/environment.h"
#include "containers/recorder.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::containers {

// What the parts of a node share. They all run on one loop, so none of it needs a lock.
struct NodeContext {
  client::Client& client;
  const Clock& clock;
  const Runtime runtime;
  Recorder events;
  Mirror<core::v1::Pod> pods;
  Mirror<core::v1::Service> services;
  Mirror<discovery::v1::EndpointSlice> slices;

  // Whether the engine answers, and the cluster's network and gateway are in place.
  bool engine_ready = false;
  // The node is leaving. Containers stay as they are.
  bool stopping = false;
};

// What the parts that run one pod share.
struct PodContext {
  NodeContext& node;
  std::shared_ptr<const core::v1::Pod> pod;  // Replaced on each change: hold a copy across a wait.
  const std::string uid;
  const std::filesystem::path folder;
  const DataReader read_data;
  // Called when anything that the pod's status shows has changed.
  std::function<void()> changed;

  std::string sandbox_id;
  std::string address;  // Empty unless the sandbox runs.
};

template <typename T>
std::vector<std::shared_ptr<const T>> Snapshot(const Mirror<T>& mirror) {
  std::vector<std::shared_ptr<const T>> objects;
  for (const auto& [key, object] : mirror.objects()) objects.push_back(object);
  return objects;
}

}  // namespace skiff::containers
