#pragma once

#include <filesystem>
#include <memory>

#include "base/clock.h"
#include "base/result.h"
#include "client/client.h"
#include "client/controls.h"
#include "skiff/options.h"

namespace skiff {

// The store, the API server, the controllers and the node, wired together. Stops when it is destroyed.
class ControlPlane {
 public:
  // With Options::serve, the cluster is answering and its kubeconfig is written by the time this returns.
  static Result<std::unique_ptr<ControlPlane>> Start(Options options);
  virtual ~ControlPlane() = default;

  // As an administrator, in process.
  virtual client::Client& client() = 0;
  virtual client::Controls& controls() = 0;
  virtual const Clock& clock() const = 0;
  // Empty without Options::serve.
  virtual std::filesystem::path kubeconfig() const = 0;

  // Drops the controllers with all that they remember, and starts new ones. No control may be in use meanwhile.
  virtual void RestartControllers() = 0;
};

}  // namespace skiff
