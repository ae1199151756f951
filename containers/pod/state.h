#pragma once

#include <functional>
#include <memory>
#include <string>

#include "containers/engine/runtime.h"
#include "containers/pod/references.h"
#include "containers/pod/timer.h"
#include "containers/services/endpoints.h"
#include "controllers/runner/plan.h"
#include "kubelet/resize.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::containers {

// What the parts of a node share. They all run on one loop, so none of it needs a lock.
struct NodeState {
  client::Client& client;  // Only to read ConfigMaps and Secrets. The controllers write.
  const Clock& clock;      // The cluster's.
  Timer& timer;
  const Runtime runtime;
  std::function<void(const core::v1::ObjectReference& subject, const controllers::Event& event, Time now)> record;

  ServiceList services;
  SliceList slices;
  // Whether the engine answers, and the cluster's network and gateway are in place.
  bool engine_ready = false;
  // The node is leaving. Containers stay as they are.
  bool stopping = false;
  // What the node has for a pod that asks to be resized. The pod is then reconciled when any other changes.
  std::function<kubelet::NodeRoom(const core::v1::Pod& pod)> room_for;

  // `field_path` says which part of the object is meant, such as "spec.containers{web}".
  void Record(const api::Message& about, controllers::Event event, std::string field_path = "") const;
};

// What the parts that run one pod share.
struct PodState {
  NodeState& node;
  std::shared_ptr<const core::v1::Pod> pod;  // Replaced on each change: hold a copy across a wait.
  const std::string uid;
  const std::filesystem::path folder;
  const DataReader read_data;
  // Called when anything that the pod's status shows has changed.
  std::function<void()> changed;

  std::string sandbox_id;
  std::string address;  // Empty unless the sandbox runs.
};

}  // namespace skiff::containers
