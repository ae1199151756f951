#include "e2e/bench/stand_in_node.h"

#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/rfc3339.h"
#include "e2e/bench/manifests.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::bench {
namespace {

constexpr std::string_view kRoomOfStandIn = R"({"cpu":"100000","memory":"1Pi","pods":"1000000"})";

std::string RunningStatus(const core::v1::Pod& pod) {
  std::string now;
  AppendRfc3339(now, {std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())}, 0);
  api::JsonArray conditions;
  for (const char* type : {"PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"}) {
    conditions.push_back(api::JsonObject{{"type", type}, {"status", "True"}, {"lastTransitionTime", now}});
  }
  api::JsonArray containers;
  for (const core::v1::Container& container : pod.spec().containers()) {
    containers.push_back(api::JsonObject{{"name", container.name()},
                                         {"image", container.image()},
                                         {"ready", true},
                                         {"started", true},
                                         {"state", api::JsonObject{{"running", api::JsonObject{{"startedAt", now}}}}}});
  }
  return api::JsonText(api::JsonObject{{"status", api::JsonObject{{"phase", "Running"},
                                                                  {"startTime", now},
                                                                  {"conditions", std::move(conditions)},
                                                                  {"containerStatuses", std::move(containers)}}}});
}

// What a kubelet would ask of the server next, if anything.
std::optional<client::Request> NextStepOf(const ProtobufWatch::Event& event) {
  core::v1::Pod pod;
  if (event.type == "DELETED" || !pod.ParseFromString(std::string(event.object))) return std::nullopt;
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  client::Request request{client::Verb::kDelete, kPods, metadata.namespace_(), metadata.name()};
  if (metadata.has_deletion_timestamp()) {
    if (metadata.deletion_grace_period_seconds() == 0) return std::nullopt;
    request.delete_options.set_grace_period_seconds(0);
    return request;
  }
  if (pod.status().phase() != "Pending") return std::nullopt;
  request = PatchRequest(kPods, metadata.namespace_(), metadata.name(), RunningStatus(pod));
  request.subresource = "status";
  return request;
}

}  // namespace

Result<std::unique_ptr<StandInNode>> StandInNode::Start(const client::Kubeconfig& config) {
  auto node = std::make_unique<StandInNode>(SKIFF_TRY(ProtobufDriver::Connect(config)));
  if (const Result<> registered = node->Register(); !registered.ok())
    return Within("the stand-in node", registered.error());
  node->fiber_.Spawn(*Loop::Current(), [running = node.get()] { running->Run(); });
  return node;
}

StandInNode::~StandInNode() {
  stopping_ = true;
  stopped_.Notify();
  api_->http().Shutdown();
}

// It is applied, since an earlier run may have left it.
Result<> StandInNode::Register() {
  client::Request request = PatchRequest(
      kNodes, "", std::string(kName),
      fmt::format(
          R"({{"apiVersion":"v1","kind":"Node","metadata":{{"name":"{0}","labels":{{"kubernetes.io/hostname":"{0}"}}}}}})",
          kName));
  request.format = client::BodyFormat::kApply;
  request.field_manager = "skiff-bench";
  SKIFF_TRY(api_->Send(request));
  request.format = client::BodyFormat::kStrategicPatch;
  request.body = R"({"spec":{"taints":null}})";  // Admission taints a new node as not ready.
  SKIFF_TRY(api_->Send(request));
  request.subresource = "status";
  request.body = fmt::format(
      R"({{"status":{{"capacity":{0},"allocatable":{0},"conditions":[{{"type":"Ready","status":"True"}}]}}}})",
      kRoomOfStandIn);
  return api_->Send(request);
}

// A new watch starts with every pod as it is, so whatever failed is tried again.
void StandInNode::Run() {
  do {
    const Result<> ended = FollowPods();
    if (!stopping_) log::Warning("the stand-in node starts again: {}", ended.error().message);
  } while (!stopped_.Wait(After(std::chrono::seconds(1))));
}

Result<> StandInNode::FollowPods() {
  constexpr size_t kInFlight = 32;
  client::Request pods{client::Verb::kWatch, kPods};
  pods.list.field_selector = fmt::format("spec.nodeName={}", kName);
  pods.list.resource_version = "0";
  ProtobufWatch watch(api_->http(), std::move(pods));
  Result<> outcome = watch.Open();
  while (outcome.ok()) {
    const std::vector<ProtobufWatch::Event> events = SKIFF_TRY(watch.NextEvents(kNever));
    ForEachConcurrently(events.size(), kInFlight, [&](size_t index) {
      std::optional<client::Request> step = NextStepOf(events[index]);
      const Result<> sent = step ? api_->Send(*std::move(step)) : Result<>();
      if (!sent.ok() && !sent.Is(Reason::kNotFound)) outcome = sent;
    });
  }
  return outcome;
}

}  // namespace skiff::bench
