#include "containers/supervisor.h"

#include <set>
#include <utility>
#include <vector>

#include "base/log.h"
#include "containers/node_status.h"
#include "containers/pod/container_config.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::containers {
namespace {

constexpr auto kEngineRetry = std::chrono::milliseconds(500);

}  // namespace

Supervisor::Supervisor(const Runtime& runtime, client::Client& client, const Clock& clock)
    : node_{client,
            clock,
            runtime.Within(engine_calls_),
            {client, clock},
            {client, [this] { AssignPods(); }},
            {client, [this] { WakePods(); }},
            {client, [this] { WakePods(); }}},
      config_maps_(client, api::ResourceOf<core::v1::ConfigMap>().id, [this] { WakePods(); }),
      secrets_(client, api::ResourceOf<core::v1::Secret>().id, [this] { WakePods(); }),
      nodes_(client, api::ResourceOf<core::v1::Node>().id, [this] { node_changed_.Notify(); }),
      services_(node_) {
  Loop& loop = *Loop::Current();
  for (Follower* follower : Followers()) fibers_.Spawn(loop, [follower] { follower->Run(); });
  fibers_.Spawn(loop, [this] { node_.events.Run(); });
  fibers_.Spawn(loop, [this] { services_.Run(); });
  fibers_.Spawn(loop, [this] { FollowEngine(); });
  fibers_.Spawn(loop, [this] { KeepNode(); });
}

Supervisor::~Supervisor() {
  node_.stopping = true;
  engine_calls_->Shutdown();
  for (Follower* follower : Followers()) follower->Stop();
  node_.events.Stop();
  WakePods();
  node_changed_.Notify();
  stopped_.Notify();
  fibers_.Join();
}

std::vector<Follower*> Supervisor::Followers() {
  return {&node_.services, &node_.slices, &node_.pods, &config_maps_, &secrets_, &nodes_};
}

void Supervisor::WakePods() {
  for (const auto& [uid, runner] : runners_) runner->Wake();
  AssignPods();
}

// Pods wait for the Services, whose names and variables their containers expect from the start.
void Supervisor::AssignPods() {
  services_.Wake();
  if (node_.stopping || !node_.pods.synced() || !node_.services.synced() || !node_.slices.synced()) return;
  std::set<std::string_view> bound;
  for (const auto& [key, pod] : node_.pods.objects()) {
    if (pod->spec().node_name() != kNodeName) continue;
    const std::string& uid = pod->metadata().uid();
    bound.insert(uid);
    if (const auto found = runners_.find(uid); found != runners_.end()) {
      found->second->Update(pod);
      continue;
    }
    PodWorker* runner = runners_.emplace(uid, std::make_unique<PodWorker>(node_, pod)).first->second.get();
    fibers_.Spawn(*Loop::Current(), [this, runner, uid] {
      runner->Run();
      runners_.extract(uid);
      AssignPods();  // A restored snapshot may have brought the pod back.
    });
  }
  for (const auto& [uid, runner] : runners_) {
    if (!bound.contains(uid)) runner->Update(nullptr);
  }
  if (!std::exchange(assigned_, true)) node_changed_.Notify();
}

void Supervisor::FollowEngine() {
  const auto follow = [this]() -> Result<> {
    const auto events = SKIFF_TRY(node_.runtime.engine().OpenEvents(node_.runtime.LabelsOf()));
    SKIFF_TRY(PrepareEngine());
    strays_possible_ = true;
    SetHealth({});
    for (const auto& [uid, runner] : runners_) runner->Resync();
    return FollowEvents(*events);
  };
  while (!node_.stopping) {
    // A stream that breaks is opened again before the engine is blamed.
    const bool was_ready = std::exchange(node_.engine_ready, false);
    const Result<> outcome = follow();
    if (!node_.engine_ready && !node_.stopping) SetHealth(outcome);
    if (was_ready || !node_.engine_ready) stopped_.Wait(After(kEngineRetry));
  }
}

Result<> Supervisor::PrepareEngine() {
  const Runtime& runtime = node_.runtime;
  if (runtime.engine().InspectImage(PauseImage()).Is(Reason::kNotFound)) {
    SKIFF_TRY(runtime.engine().ImportImage(PauseImage(), PauseArchive()));
  }
  SKIFF_TRY(runtime.engine().EnsureNetwork(runtime.network(), runtime.LabelsOf()));
  const api::JsonObject config = SKIFF_TRY(GatewayConfig(runtime));
  const InspectedContainer gateway = SKIFF_TRY(runtime.StartSandbox(kGateway, runtime.network() + "_gateway", config));
  const Time started = gateway.started.value_or(Time());
  if (std::exchange(gateway_started_, started) != started) services_.GatewayStarted();
  return {};
}

Result<> Supervisor::FollowEvents(net::HttpReply& events) {
  while (const std::optional<std::string_view> line = SKIFF_TRY(events.ReadLine())) {
    const api::Json event = api::ParseJson(*line).value_or(nullptr);
    const std::string_view action = api::TextAt(event, "Action");
    if (action != "die" && action != "died" && action != "destroy" && action != "remove") continue;
    const Labels labels = LabelsAt(event, "Actor.Attributes");
    const std::string_view owner = LabelOf(labels, kOwnerLabel);
    if (owner == kGateway) SKIFF_TRY(PrepareEngine());
    if (const auto found = runners_.find(owner); found != runners_.end()) found->second->Resync();
  }
  return Fail(Reason::kServiceUnavailable, "the container engine ended its stream of events");
}

void Supervisor::SetHealth(Result<> health) {
  if (!health.ok() && (!health_ || health_->ok())) log::Warning("the node is not ready: {}", health.error().message);
  node_.engine_ready = health.ok();
  health_ = std::move(health);
  node_changed_.Notify();
}

void Supervisor::KeepNode() {
  for (Deadline retry = kNever; !node_.stopping; node_changed_.Wait(retry)) {
    if (!health_) continue;
    const Result<> health = *health_;
    Result<> kept = PublishNode(node_.client, node_.runtime.engine().version(), health, node_.clock.Now());
    if (kept.ok() && assigned_ && std::exchange(strays_possible_, false)) {
      kept = RemoveStrays();
      strays_possible_ |= !kept.ok();
    }
    retry = kept.ok() ? kNever : After(std::chrono::seconds(1));
  }
}

// A pod has its runner before it has anything else, and until it has nothing.
Result<> Supervisor::RemoveStrays() {
  const std::vector<std::string> owners = SKIFF_TRY(node_.runtime.Owners());
  for (const std::string& owner : owners) {
    if (owner != kGateway && !runners_.contains(owner)) SKIFF_TRY(node_.runtime.Remove(owner));
  }
  return {};
}

}  // namespace skiff::containers
