#include "client/drain.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "api/object.h"
#include "client/typed.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::client {
namespace {

using core::v1::Pod;

struct Evictee {
  std::string namespace_name;
  std::string name;
  bool evicted = false;
  std::string refusal;  // The last.
};

Result<std::vector<Pod>> PodsOnNode(Client& client, const std::string& node) {
  Request request = Typed<Pod>(client, "").About(Verb::kList);
  request.list.field_selector = "spec.nodeName=" + node;
  const Response listed = SKIFF_TRY(client.Do(std::move(request)));
  std::vector<Pod> pods;
  for (const Bytes& item : listed.items) pods.push_back(api::Decode<Pod>(*item));
  return pods;
}

// False for a pod that stays on the node.
Result<bool> IsToBeEvicted(const Pod& pod, const DrainOrder& order) {
  if (pod.metadata().annotations().contains("kubernetes.io/config.mirror")) return false;
  if (pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed") return true;
  const auto refuse = [&](std::string_view why) {
    return Fail(Reason::kBadRequest, "cannot drain {}: the pod {}/{} {}", order.node, pod.metadata().namespace_(),
                pod.metadata().name(), why);
  };
  const meta::v1::OwnerReference* owner = api::ControllerOf(pod.metadata());
  if (owner != nullptr && owner->kind() == "DaemonSet") {
    if (order.ignore_daemon_sets) return false;
    return refuse("belongs to a DaemonSet; pass --ignore-daemonsets to leave it there");
  }
  if (owner == nullptr && !order.force) return refuse("has no controller to replace it; pass --force to lose it");
  const auto is_empty_dir = [](const core::v1::Volume& volume) { return volume.volume_source().has_empty_dir(); };
  if (!order.delete_empty_dir_data && std::ranges::any_of(pod.spec().volumes(), is_empty_dir)) {
    return refuse("has an emptyDir volume; pass --delete-emptydir-data to lose what that holds");
  }
  return true;
}

Result<> TryEviction(Client& client, const std::string& uid, Evictee& pod, const DrainOrder& order) {
  policy::v1::Eviction eviction;
  eviction.mutable_metadata()->set_name(pod.name);
  eviction.mutable_delete_options()->mutable_preconditions()->set_uid(uid);
  const Result<Response> answer =
      client.Do(Typed<Pod>(client, pod.namespace_name).Carrying(Verb::kCreate, pod.name, "eviction", eviction));
  if (answer.Is(Reason::kNotFound) || answer.Is(Reason::kConflict)) return {};  // It went by itself meanwhile.
  if (!answer.Is(Reason::kTooManyRequests)) {
    SKIFF_TRY(answer);
    pod.evicted = true;
    order.report(fmt::format("pod/{} evicted", pod.name));
  } else if (std::exchange(pod.refusal, answer.error().message) != answer.error().message) {
    order.report(fmt::format("pod/{} must wait: {}", pod.name, pod.refusal));
  }
  return {};
}

}  // namespace

Result<> SetCordon(Client& client, const std::string& node, bool cordoned) {
  SKIFF_TRY(Typed<core::v1::Node>(client, "")
                .Patch(node, fmt::format(R"({{"spec":{{"unschedulable":{}}}}})", cordoned ? "true" : "null")));
  return {};
}

Result<> Drain(Client& client, const DrainOrder& order) {
  using namespace std::chrono_literals;
  SKIFF_TRY(SetCordon(client, order.node, true));
  order.report(fmt::format("node/{} cordoned", order.node));
  std::map<std::string, Evictee> evictees;  // By UID, since a StatefulSet's pod returns under its name.
  std::vector<Pod> pods = SKIFF_TRY(PodsOnNode(client, order.node));
  for (const Pod& pod : pods) {
    const meta::v1::ObjectMeta& metadata = pod.metadata();
    if (SKIFF_TRY(IsToBeEvicted(pod, order))) evictees[metadata.uid()] = {metadata.namespace_(), metadata.name()};
  }
  for (auto pause = 50ms;; pause = std::min(2 * pause, 5000ms)) {
    std::vector<std::string> left;
    for (const Pod& pod : pods) {
      const auto evictee = evictees.find(pod.metadata().uid());
      if (evictee == evictees.end()) continue;
      if (!evictee->second.evicted) SKIFF_TRY(TryEviction(client, evictee->first, evictee->second, order));
      left.push_back(pod.metadata().name());
    }
    if (left.empty()) break;
    if (After(0s) >= order.deadline) {
      return Fail(Reason::kTimeout, "timed out with pods still on {}: {}", order.node, fmt::join(left, ", "));
    }
    SleepUntil(std::min(After(pause), order.deadline));
    pods = SKIFF_TRY(PodsOnNode(client, order.node));
  }
  order.report(fmt::format("node/{} drained", order.node));
  return {};
}

}  // namespace skiff::client
