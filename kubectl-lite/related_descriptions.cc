// What `describe` learns of an object from others: a workload's revisions and pods, a node's load, and the like.

#include <algorithm>
#include <cmath>
#include <map>

#include "api/codec.h"
#include "api/pod_resources.h"
#include "api/table/table.h"
#include "client/rollback.h"
#include "kubectl-lite/description.h"
#include "kubectl-lite/pod_list.h"
#include "proto/core/v1/node.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::lite {
namespace {

Result<> DescribeReplicaSets(Session& session, Description& description, const Object& deployment) {
  const Target target = deployment.AsTarget();
  const client::Rollout rollout = SKIFF_TRY(client::ReadRollout(session.client(), target.namespace_name, target.name));
  std::string old_sets;
  std::string new_set;
  for (const api::Revision& revision : rollout.History()) {
    for (const apps::v1::ReplicaSet& set : rollout.replica_sets) {
      if (set.metadata().name() != revision.replica_set) continue;
      (revision.current ? new_set : old_sets) +=
          fmt::format("{} ({}/{} replicas created, revision {})\n", revision.replica_set, set.status().replicas(),
                      set.spec().replicas(), revision.number);
    }
  }
  description.Add("OldReplicaSets", old_sets);
  description.Add("NewReplicaSet", new_set);
  return {};
}

Result<> DescribePodPhases(Session& session, Description& description, const Object& set) {
  const std::vector<core::v1::Pod> pods = SKIFF_TRY(PodsControlledBy(session, set));
  std::map<std::string, int> phases;
  for (const core::v1::Pod& pod : pods) ++phases[pod.status().phase()];
  description.Add("Pods Status", fmt::format("{} Running / {} Waiting / {} Succeeded / {} Failed", phases["Running"],
                                             phases["Pending"], phases["Succeeded"], phases["Failed"]));
  return {};
}

Result<> DescribeClaimUsers(Session& session, Description& description, const Object& claim) {
  const Target target = claim.AsTarget();
  const std::vector<core::v1::Pod> pods = SKIFF_TRY(ListPods(session, target.namespace_name, {}));
  std::string users;
  for (const core::v1::Pod& pod : pods) {
    const auto uses_it = [&](const core::v1::Volume& volume) {
      if (volume.volume_source().has_ephemeral()) return pod.metadata().name() + "-" + volume.name() == target.name;
      return volume.volume_source().persistent_volume_claim().claim_name() == target.name;
    };
    if (std::ranges::any_of(pod.spec().volumes(), uses_it)) users += pod.metadata().name() + "\n";
  }
  description.Add("Used By", users);
  return {};
}

Result<> DescribeReadyEndpoints(Session& session, Description& description, const Object& service) {
  const Target target = service.AsTarget();
  client::Request request{client::Verb::kList, api::ResourceOf<discovery::v1::EndpointSlice>().id,
                          target.namespace_name};
  request.list.label_selector = "kubernetes.io/service-name=" + target.name;
  const client::Response slices = SKIFF_TRY(session.Do(std::move(request)));
  std::vector<std::string> ready;
  for (const Bytes& item : slices.items) {
    const auto slice = api::Decode<discovery::v1::EndpointSlice>(*item);
    for (const auto& endpoint : slice.endpoints()) {
      if (endpoint.conditions().has_ready() && !endpoint.conditions().ready()) continue;
      ready.insert(ready.end(), endpoint.addresses().begin(), endpoint.addresses().end());
    }
  }
  constexpr size_t kMaxShown = 8;
  const std::string more = ready.size() > kMaxShown ? fmt::format(" + {} more...", ready.size() - kMaxShown) : "";
  ready.resize(std::min(ready.size(), kMaxShown));
  description.Add("Endpoints", fmt::format("{}{}", fmt::join(ready, ","), more));
  return {};
}

Result<> DescribeNodeLoad(Session& session, Description& description, const Object& object) {
  const auto node = api::Decode<core::v1::Node>(*object.bytes);
  const api::ResourceList allocatable(node.status().allocatable());
  const auto share = [&](const api::ResourceList& amounts, std::string_view resource) {
    const double whole = allocatable.Get(resource).Approximate();
    const api::ResourceQuantity amount = amounts.Get(resource);
    return fmt::format("{} ({:.0f}%)", amount.Text(), whole > 0 ? std::floor(100 * amount.Approximate() / whole) : 0.0);
  };
  client::ListOptions unfinished;
  unfinished.field_selector =
      fmt::format("spec.nodeName={},status.phase!=Succeeded,status.phase!=Failed", node.metadata().name());
  const std::vector<core::v1::Pod> pods = SKIFF_TRY(ListPods(session, "", unfinished));

  const Time now = session.Now();
  api::ResourceList all_requests;
  api::ResourceList all_limits;
  std::vector<std::vector<std::string>> rows = {
      {"Namespace", "Name", "CPU Requests", "CPU Limits", "Memory Requests", "Memory Limits", "Age"}};
  for (const core::v1::Pod& pod : pods) {
    const api::ResourceList requests = api::PodRequests(pod);
    const api::ResourceList limits = api::PodLimits(pod);
    all_requests += requests;
    all_limits += limits;
    rows.push_back({pod.metadata().namespace_(), pod.metadata().name(), share(requests, "cpu"), share(limits, "cpu"),
                    share(requests, "memory"), share(limits, "memory"),
                    api::HumanDuration(now - api::TimeOf(pod.metadata().creation_timestamp()))});
  }
  description.AddTable("Non-terminated Pods", std::move(rows));

  std::vector<std::vector<std::string>> totals = {{"Resource", "Requests", "Limits"}};
  for (const auto& [resource, amount] : allocatable) {
    if (resource != "pods") totals.push_back({resource, share(all_requests, resource), share(all_limits, resource)});
  }
  description.AddTable("Allocated resources", std::move(totals));
  return {};
}

}  // namespace

Result<> DescribeRelated(Session& session, Description& description, const Object& object) {
  static const std::map<std::string, Result<> (*)(Session&, Description&, const Object&)> describers = {
      {"deployments.apps", DescribeReplicaSets}, {"statefulsets.apps", DescribePodPhases},
      {"daemonsets.apps", DescribePodPhases},    {"persistentvolumeclaims", DescribeClaimUsers},
      {"services", DescribeReadyEndpoints},      {"nodes", DescribeNodeLoad},
  };
  const auto found = describers.find(object.resource->id.Qualified());
  return found != describers.end() ? found->second(session, description, object) : Result<>();
}

}  // namespace skiff::lite
