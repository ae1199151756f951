#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "containers/engine/engine.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::containers {

// The logins in a pod's imagePullSecrets, matched to images by the kubelet's rules.
class Keyring {
 public:
  // A Secret of any type but kubernetes.io/dockerconfigjson and kubernetes.io/dockercfg adds nothing. An error quotes
  // nothing of its data.
  Result<> Add(const core::v1::Secret& secret);

  // Those to try, the most specific first.
  std::vector<RegistryLogin> LoginsFor(std::string_view image) const;

 private:
  std::multimap<std::string, RegistryLogin, std::greater<>> logins_;  // By "HOST[:PORT][/PATH]".
};

}  // namespace skiff::containers
