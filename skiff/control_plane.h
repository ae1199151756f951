#pragma once

#include <filesystem>
#include <memory>

#include "base/clock.h"
#include "base/result.h"
#include "client/client.h"
#include "client/controls.h"
#include "skiff/options.h"

namespace skiff {

namespace apiserver {
class Registry;
}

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

  // Drops the controllers with all that they remember, and starts new ones. A control that is waiting fails.
  virtual void RestartControllers() = 0;

  // Writes a kubeconfig for a user of this name who may do anything, and gives its path. Needs Options::serve.
  virtual Result<std::filesystem::path> KubeconfigFor(const std::string& /*user*/) {
    return Fail(Reason::kNotImplemented, "this control plane has no users but its administrator");
  }
  // Null unless the API server is in this process.
  virtual apiserver::Registry* registry() { return nullptr; }
};

}  // namespace skiff
