#pragma once

#include <absl/container/btree_set.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "controllers/scheduler/framework/pod_info.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::controllers::scheduler {

// A pod that is bound to a node, assumed to be, or nominated for it.
struct PlacedPod {
  const Object* object = nullptr;
  std::shared_ptr<const PodInfo> info;
  std::string node;
  bool terminating = false;
  bool nominated = false;

  bool operator==(const PlacedPod&) const = default;
};

// What nearly every pod asks for. Each pod is weighed against a hundred nodes, so these are kept at hand.
struct CommonResources {
  static CommonResources Of(const api::ResourceList& all) {
    return {all.Get("cpu"), all.Get("memory"), all.Get("pods")};
  }

  api::ResourceQuantity cpu;
  api::ResourceQuantity memory;
  api::ResourceQuantity pods;
};

// A node, and the running totals of its pods.
struct NodeInfo {
  const std::string& name() const { return node.metadata().name(); }
  // Null if it has no such label.
  const std::string* Label(const std::string& key) const {
    const auto found = node.metadata().labels().find(key);
    return found == node.metadata().labels().end() ? nullptr : &found->second;
  }
  bool HasPodBelow(int32_t priority) const { return !pods.empty() && pods.begin()->first < priority; }

  bool exists = false;  // Pods can be bound to a name that no Node has.
  core::v1::Node node;
  bool ready = false;
  api::ResourceList allocatable;
  CommonResources common_allocatable;

  absl::btree_set<std::pair<int32_t, const PlacedPod*>> pods;  // By priority.
  std::set<const PlacedPod*> nominated;                        // They are in none of the totals.
  api::ResourceList requested;
  CommonResources common_requested;
  std::multimap<int32_t, const core::v1::ContainerPort*> host_ports;  // By number.
};

}  // namespace skiff::controllers::scheduler
