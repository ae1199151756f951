#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::controllers {

inline constexpr char kDefaultAccountName[] = "default";
inline constexpr char kRootCaName[] = "kube-root-ca.crt";

Plan CreateDefaultAccount(std::string_view namespace_name);

// `stored` is null if the namespace lacks the ConfigMap.
Plan PlanRootCa(std::string_view namespace_name, const Object* stored, const std::string& root_ca);

// The name of the ServiceAccount whose token the Secret asks for. Empty for any other Secret.
std::string AccountNameOfSecret(const Object& secret);

// Sends a TokenRequest, and returns the token.
using TokenIssuer = std::function<Result<std::string>(client::Request)>;

// Fills in what a Secret lacks of its account's token, or deletes it if `account` is null or not the one it was made
// for.
Plan PlanTokenSecret(core::v1::Secret secret, const Object* account, const std::string& root_ca,
                     const TokenIssuer& issue, Time now);

// Takes deleted token Secrets off the account's list.
Plan PlanAccountSecrets(core::v1::ServiceAccount account, const std::set<std::string>& deleted);

}  // namespace skiff::controllers
