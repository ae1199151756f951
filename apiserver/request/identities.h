#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/request/access.h"
#include "base/text.h"

// The names that Kubernetes gives a meaning to.
namespace skiff::apiserver {

inline constexpr std::string_view kAuthenticatedGroup = "system:authenticated";
inline constexpr std::string_view kRbacGroup = "rbac.authorization.k8s.io";

inline bool IsAdministrator(const client::Identity& user) { return Contains(user.groups, kAdministrators); }

// Who the server is when it writes of its own accord.
inline client::Identity ApiServerIdentity() { return {"system:apiserver", {std::string(kAdministrators)}}; }

struct ServiceAccountName {
  static constexpr std::string_view kPrefix = "system:serviceaccount:";

  // Nothing for any other kind of user.
  static std::optional<ServiceAccountName> OfUser(std::string_view user) {
    if (!user.starts_with(kPrefix)) return std::nullopt;
    const auto [space, account] = Cut(user.substr(kPrefix.size()), ':');
    if (space.empty() || account.empty() || Contains(account, ':')) return std::nullopt;
    return ServiceAccountName{space, account};
  }

  std::string User() const { return std::string(kPrefix).append(namespace_name).append(":").append(name); }
  std::vector<std::string> Groups() const {
    return {"system:serviceaccounts", std::string("system:serviceaccounts:").append(namespace_name),
            std::string(kAuthenticatedGroup)};
  }

  std::string_view namespace_name;
  std::string_view name;
};

}  // namespace skiff::apiserver
