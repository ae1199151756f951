#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "controllers/runner/controller.h"

// The controllers there are. Each lives in a folder of its own.
namespace skiff::controllers {

struct ControllerDescriptor {
  std::string_view name;
  std::string component;  // The source of its Events.
  std::unique_ptr<Controller> (*make)(const Context& context);
  // It always runs, and neither flags nor test controls know of it.
  bool housekeeping = false;
};

// In the order in which they take turns.
std::span<const ControllerDescriptor> KnownControllers();

std::unique_ptr<Controller> MakeDeploymentController(const Context& context);
std::unique_ptr<Controller> MakeReplicaSetController(const Context& context);
std::unique_ptr<Controller> MakeAutoscaler(const Context& context);
std::unique_ptr<Controller> MakeGarbageCollector(const Context& context);
std::unique_ptr<Controller> MakeNamespaceController(const Context& context);
std::unique_ptr<Controller> MakeScheduler(const Context& context);
std::unique_ptr<Controller> MakeSimulatedNode(const Context& context);
std::unique_ptr<Controller> MakeEventExpiry(const Context& context);

}  // namespace skiff::controllers
