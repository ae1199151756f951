#include "apiserver/registry/strategy.h"

#include "api/codec.h"

namespace skiff::apiserver {

Result<autoscaling::v1::Scale> Strategy::ReadScale(const api::Message& object) const {
  return Fail(Reason::kNotFound, "{} has no scale", api::TypeOf(object).kind);
}

Result<> Strategy::WriteReplicas(api::Message& object, int32_t /*replicas*/) const { return ReadScale(object).error(); }

Result<std::string> Strategy::DecodeEnvelope(const api::Type& type, std::string_view body) const {
  return api::FromEnvelope(type, body);
}

}  // namespace skiff::apiserver
