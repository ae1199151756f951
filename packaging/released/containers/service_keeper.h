#pragma once

#include "containers/context.h"
#include "containers/endpoint_slices.h"
#include "containers/node_controllers.h"
#include "containers/proxy.h"
#include "controllers/endpoints/controller.h"

namespace skiff::containers {

class [[deprecated("use ServiceController")]] ServiceKeeper {
 public:
  explicit ServiceKeeper(NodeContext& node) : node_(node) {}

  void Run() {
    ServiceController* services = nullptr;
    const auto make = [&](const controllers::Context& context) {
      auto controller = std::make_unique<ServiceController>(context, node_.state);
      services = controller.get();
      return controller;
    };
    Clock real_time;
    const auto manager = controllers::Manager::StartOnThisLoop(
        node_.source.client, real_time, {OnNode("service", make), controllers::EndpointSliceDescriptor()});
    for (; !node_.source.stopping; wake_.Wait()) {
      node_.Refresh();
      if (std::exchange(gateway_started_, false)) services->GatewayStarted();
    }
  }

  void Wake() { wake_.Notify(); }

  void GatewayStarted() {
    gateway_started_ = true;
    Wake();
  }

 private:
  released::NodeCopy node_;
  bool gateway_started_ = false;
  Signal wake_;
};

}  // namespace skiff::containers
