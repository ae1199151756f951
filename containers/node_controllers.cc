#include "containers/node_controllers.h"

#include <utility>
#include <vector>

#include "containers/pod/container_config.h"
#include "containers/volume_controller.h"
#include "controllers/endpoints/controller.h"

namespace skiff::containers {
namespace {

constexpr auto kEngineRetry = std::chrono::milliseconds(500);

template <typename T>
auto MakeInto(T*& made, NodeState& node) {
  return [&made, &node](const controllers::Context& context) {
    auto controller = std::make_unique<T>(context, node);
    made = controller.get();
    return controller;
  };
}

// Another release's is replaced, as it may not hand out what this one asks for.
Result<InspectedContainer> StartGateway(const Runtime& runtime) {
  const std::string name = runtime.network() + "_gateway";
  const Result<InspectedContainer> found = runtime.Inspect(kGateway, name);
  const api::JsonObject config = SKIFF_TRY(GatewayConfig(runtime, found.ok() ? found->mac_address : ""));
  if (found.ok() && LabelOf(found->labels, kPauseLabel) != PauseImage()) SKIFF_TRY(runtime.engine().Remove(found->id));
  return runtime.StartSandbox(kGateway, name, config);
}

}  // namespace

controllers::ControllerDescriptor OnNode(std::string_view name,
                                         decltype(controllers::ControllerDescriptor::make) make) {
  return {.name = name,
          .component = "kubelet",
          .make = std::move(make),
          .impersonate = false,
          .host = kNodeName,
          .name_event = client::NameByContent};
}

NodeControllers::NodeControllers(const Runtime& runtime, client::Client& client, const Clock& clock, Timer& timer,
                                 bool keep_endpoint_slices)
    : node_{client, clock, timer, runtime.Within(engine_calls_)} {
  std::vector<controllers::ControllerDescriptor> descriptors = {OnNode("pod", MakeInto(pods_, node_)),
                                                                OnNode("service", MakeInto(services_, node_)),
                                                                OnNode("node-status", MakeInto(status_, node_))};
  descriptors.push_back(OnNode("volume", [this](const controllers::Context& context) {
    return std::make_unique<VolumeController>(context, node_);
  }));
  if (keep_endpoint_slices) descriptors.push_back(controllers::EndpointSliceDescriptor());
  manager_ = controllers::Manager::StartOnThisLoop(client, retry_clock_, std::move(descriptors));
  watcher_.Spawn(*Loop::Current(), [this] { WatchEngine(); });
}

NodeControllers::~NodeControllers() {
  node_.stopping = true;
  engine_calls_->Shutdown();
  stopped_.Notify();
  pods_->Join();
  watcher_.Join();
}

void NodeControllers::WatchEngine() {
  const auto watch = [this]() -> Result<> {
    const auto events = SKIFF_TRY(node_.runtime.engine().OpenEvents(node_.runtime.LabelsOf()));
    SKIFF_TRY(PrepareEngine());
    node_.engine_ready = true;
    status_->SetHealth({});
    pods_->ResyncAll();
    return DispatchEvents(*events);
  };
  while (!node_.stopping) {
    // A stream that breaks is opened again before the engine is blamed.
    const bool was_ready = std::exchange(node_.engine_ready, false);
    const Result<> outcome = watch();
    if (!node_.engine_ready && !node_.stopping) status_->SetHealth(outcome);
    if (was_ready || !node_.engine_ready) stopped_.Wait(After(kEngineRetry));
  }
}

Result<> NodeControllers::PrepareEngine() {
  const Runtime& runtime = node_.runtime;
  SKIFF_TRY(runtime.EnsurePauseImage());
  SKIFF_TRY(runtime.engine().EnsureNetwork(runtime.network(), runtime.LabelsOf()));
  const InspectedContainer gateway = SKIFF_TRY(StartGateway(runtime));
  const Time started = gateway.started.value_or(Time());
  if (std::exchange(gateway_started_, started) != started) services_->GatewayStarted();
  return {};
}

Result<> NodeControllers::DispatchEvents(net::HttpReply& events) {
  while (const std::optional<std::string_view> line = SKIFF_TRY(events.ReadLine())) {
    const api::Json event = api::ParseJson(*line).value_or(nullptr);
    const std::string_view action = api::TextAt(event, "Action");
    if (action != "die" && action != "died" && action != "destroy" && action != "remove") continue;
    const Labels labels = LabelsAt(event, "Actor.Attributes");
    const std::string_view owner = LabelOf(labels, kOwnerLabel);
    if (owner == kGateway) SKIFF_TRY(PrepareEngine());
    pods_->Resync(owner);
  }
  return Fail(Reason::kServiceUnavailable, "the container engine ended its stream of events");
}

}  // namespace skiff::containers
