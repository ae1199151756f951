// ConfigMaps, Secrets, ServiceAccounts and Leases.

#include "proto/core/v1/config.pb.h"

#include "api/json.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/empty_maps.h"
#include "proto/coordination/v1/lease.pb.h"

namespace skiff::apiserver {
namespace {

constexpr size_t kMaxConfigBytes = 1 << 20;
constexpr std::string_view kFrozenConfig = "field is immutable when `immutable` is set";

// Returns the size of the values.
size_t ValidateConfigKeys(const api::StringMap& data, const FieldPath& at) {
  size_t bytes = 0;
  for (const auto& [key, value] : data) {
    at.Key(key).Satisfies(key, api::CheckConfigKey);
    bytes += value.size();
  }
  return bytes;
}

void ValidateFrozenData(const auto& object, const auto& old, const FieldPath& root) {
  if (!old.immutable()) return;
  if (!object.immutable()) root("immutable").Forbidden(kFrozenConfig);
  if (!SameStrings(object.data(), old.data())) root("data").Forbidden(kFrozenConfig);
}

class ConfigMapStrategy final : public TypedStrategy<core::v1::ConfigMap> {
  Result<> PrepareObject(Object& /*map*/, const Object* old, Change& change) const override {
    if (old == nullptr || !old->immutable() || !old->binary_data().empty()) return {};
    return ForbidEmptyMap(change, "binaryData");
  }

  void Check(const Object& map, const FieldPath& root) const override {
    const size_t bytes =
        ValidateConfigKeys(map.data(), root("data")) + ValidateConfigKeys(map.binary_data(), root("binaryData"));
    if (bytes > kMaxConfigBytes) root("[]").TooLong(kMaxConfigBytes);
    for (const auto& [key, value] : map.binary_data()) {
      if (map.data().contains(key)) root("data").Key(key).Invalid(key, "duplicate of key present in binaryData");
    }
  }

  void CheckUpdate(const Object& map, const Object& old, const FieldPath& root) const override {
    ValidateFrozenData(map, old, root);
    if (old.immutable() && !SameStrings(map.binary_data(), old.binary_data()))
      root("binaryData").Forbidden(kFrozenConfig);
  }
};

void ValidateSecretOfType(const core::v1::Secret& secret, const FieldPath& root) {
  const FieldPath data = root("data");
  const auto require = [&](const std::string& key) {
    if (!secret.data().contains(key)) data.Key(key).Required();
    return secret.data().contains(key);
  };
  const std::string& type = secret.type();
  if (type == "kubernetes.io/service-account-token") {
    constexpr std::string_view kAccount = "kubernetes.io/service-account.name";
    root("metadata.annotations").Key(kAccount).Present(api::ValueOf(secret.metadata().annotations(), kAccount));
  } else if (type == "kubernetes.io/dockercfg" || type == "kubernetes.io/dockerconfigjson") {
    const std::string key = '.' + type.substr(type.find('/') + 1);
    if (!require(key)) return;
    const Result<api::Json> config = api::ParseJson(secret.data().at(key));
    if (!config.ok() || !(config->is_object() || config->is_null())) data.Key(key).Invalid("must be a JSON object");
  } else if (type == "kubernetes.io/basic-auth") {
    if (!secret.data().contains("password") && !require("username")) require("password");
  } else if (type == "kubernetes.io/ssh-auth") {
    data.Key("ssh-privatekey").Present(api::ValueOf(secret.data(), "ssh-privatekey"));
  } else if (type == "kubernetes.io/tls") {
    require("tls.crt");
    require("tls.key");
  }
}

class SecretStrategy final : public TypedStrategy<core::v1::Secret> {
 public:
  SecretStrategy() : TypedStrategy({.confidential = true}) {}

 private:
  void SetDefaults(Object& secret) const override {
    FillIn(secret.mutable_type(), "Opaque");
    for (auto& [key, text] : *secret.mutable_string_data()) (*secret.mutable_data())[key] = std::move(text);
    secret.clear_string_data();
  }

  Result<> PrepareObject(Object& /*secret*/, const Object* old, Change& change) const override {
    if (old == nullptr || !old->immutable() || !old->data().empty()) return {};
    return ForbidEmptyMap(change, "data");
  }

  void Check(const Object& secret, const FieldPath& root) const override {
    if (ValidateConfigKeys(secret.data(), root("data")) > kMaxConfigBytes) root("data").TooLong(kMaxConfigBytes);
    ValidateSecretOfType(secret, root);
  }

  void CheckUpdate(const Object& secret, const Object& old, const FieldPath& root) const override {
    root("type").Immutable(secret.type() == old.type());
    ValidateFrozenData(secret, old, root);
  }
};

class ServiceAccountStrategy final : public TypedStrategy<core::v1::ServiceAccount> {
 public:
  ServiceAccountStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  // A Secret is referred to by its name alone.
  Result<> PrepareObject(Object& account, const Object* /*old*/, Change& /*change*/) const override {
    for (core::v1::ObjectReference& secret : *account.mutable_secrets()) {
      const std::string name = secret.name();
      secret.Clear();
      secret.set_name(name);
    }
    return {};
  }
};

class LeaseStrategy final : public TypedStrategy<coordination::v1::Lease> {
 public:
  LeaseStrategy() : TypedStrategy({.update_needs_version = true, .create_on_update = true}) {}

 private:
  void DropDisabled(Object& lease, const DisabledFields& disabled, const FieldPath& root) const override {
    constexpr std::string_view kGate = "CoordinatedLeaderElection";
    if (lease.spec().has_strategy()) disabled.Drop(*lease.mutable_spec(), "strategy", kGate, root("spec"));
    if (lease.spec().has_preferred_holder())
      disabled.Drop(*lease.mutable_spec(), "preferredHolder", kGate, root("spec"));
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& lease, const FieldPath& root) const override {
    if (lease.spec().has_lease_duration_seconds())
      root("spec.leaseDurationSeconds").AtLeast(lease.spec().lease_duration_seconds(), 1);
    root("spec.leaseTransitions").AtLeast(lease.spec().lease_transitions(), 0);
  }
};

}  // namespace

StrategyPtr ConfigStrategies(const api::Resource& resource) {
  return StrategyAmong<ConfigMapStrategy, SecretStrategy, ServiceAccountStrategy, LeaseStrategy>(resource);
}

}  // namespace skiff::apiserver
