#include "controllers/serviceaccount/plan.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "api/wire.h"
#include "proto/authentication/v1/authentication.pb.h"

namespace skiff::controllers {
namespace {

constexpr char kAccountUidAnnotation[] = "kubernetes.io/service-account.uid";
constexpr char kRootCaKey[] = "ca.crt";

// Only the API server holds the signing key. The token lasts as long as it may, which is 136 years, and ends with the
// Secret or the account.
client::Request RequestTokenFor(const core::v1::Secret& secret, const Object& account) {
  authentication::v1::TokenRequest body;
  body.mutable_spec()->set_expiration_seconds(int64_t{1} << 32);
  authentication::v1::BoundObjectReference& bound = *body.mutable_spec()->mutable_bound_object_ref();
  bound.set_api_version("v1");
  bound.set_kind("Secret");
  bound.set_name(secret.metadata().name());
  bound.set_uid(secret.metadata().uid());
  return {.verb = client::Verb::kCreate,
          .resource = account.resource->id,
          .namespace_name = std::string(account.namespace_name),
          .name = std::string(account.name),
          .subresource = "token",
          .body = body.SerializeAsString()};
}

}  // namespace

Plan CreateDefaultAccount(std::string_view namespace_name) {
  core::v1::ServiceAccount account;
  account.mutable_metadata()->set_namespace_(std::string(namespace_name));
  account.mutable_metadata()->set_name(kDefaultAccountName);
  return PlanOf(Create(account, "every namespace has a default ServiceAccount"));
}

Plan PlanRootCa(std::string_view namespace_name, const Object* stored, const std::string& root_ca) {
  core::v1::ConfigMap map = stored != nullptr ? stored->Decode<core::v1::ConfigMap>() : core::v1::ConfigMap();
  const std::string before = api::Encode(map);
  map.mutable_metadata()->set_namespace_(std::string(namespace_name));
  map.mutable_metadata()->set_name(kRootCaName);
  map.mutable_metadata()->mutable_annotations()->insert(
      {"kubernetes.io/description", "The certificates by which clients in this cluster verify its API server."});
  map.clear_data();
  map.mutable_binary_data()->erase(kRootCaKey);
  (*map.mutable_data())[kRootCaKey] = root_ca;

  if (stored == nullptr) return PlanOf(Create(map, "every namespace has the cluster's certificate authority"));
  if (stored->terminating || api::Encode(map) == before) return {};
  if (map.immutable())
    return PlanOf(Delete(*stored, "it is immutable, and must hold the cluster's certificate authority"));
  return PlanOf(Update(map, "it must hold the cluster's certificate authority, and nothing else"));
}

std::string AccountNameOfSecret(const Object& secret) {
  const std::string_view type = api::wire::Find(*secret.bytes, core::v1::Secret::kTypeFieldNumber).bytes;
  if (type != "kubernetes.io/service-account-token") return "";
  return std::string(api::ValueOf(secret.meta().Decode().annotations(), "kubernetes.io/service-account.name"));
}

Plan PlanTokenSecret(core::v1::Secret secret, const Object* account, const std::string& root_ca,
                     const TokenIssuer& issue, Time now) {
  if (secret.metadata().has_deletion_timestamp()) return {};
  const std::string_view made_for = api::ValueOf(secret.metadata().annotations(), kAccountUidAnnotation);
  if (account == nullptr || (!made_for.empty() && made_for != account->uid))
    return PlanOf(Delete(secret, "its ServiceAccount does not exist"));
  if (secret.immutable()) return {};

  const std::string before = api::Encode(secret);
  const std::string reason = fmt::format("it asks for a token of ServiceAccount {}", account->name);
  (*secret.mutable_metadata()->mutable_annotations())[kAccountUidAnnotation] = account->uid;
  api::StringMap& data = *secret.mutable_data();
  if (!root_ca.empty()) data[kRootCaKey] = root_ca;
  if (data["namespace"].empty()) data["namespace"] = secret.metadata().namespace_();
  if (data["token"].empty()) {
    Result<std::string> token = issue(RequestTokenFor(secret, *account));
    if (!token.ok() && IsRace(token.error())) return {};
    if (!token.ok()) {
      return {.events = {WarningEvent("FailedToIssueToken", token.error().message)},
              .again_at = now + std::chrono::seconds(5)};
    }
    data["token"] = *std::move(token);
  }
  return api::Encode(secret) == before ? Plan() : PlanOf(Update(secret, reason));
}

Plan PlanAccountSecrets(core::v1::ServiceAccount account, const std::set<std::string>& deleted) {
  auto& secrets = *account.mutable_secrets();
  const auto end = std::remove_if(secrets.begin(), secrets.end(), [&](const core::v1::ObjectReference& secret) {
    return deleted.contains(secret.name());
  });
  if (end == secrets.end()) return {};
  secrets.erase(end, secrets.end());
  return PlanOf(Update(account, "a token Secret that it lists was deleted"));
}

}  // namespace skiff::controllers
