#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

Result<autoscaling::v1::Scale> Strategy::ReadScale(const api::Message& object) const {
  return Fail(Reason::kNotFound, "{} has no scale", api::TypeOf(object).kind);
}

Result<> Strategy::WriteReplicas(api::Message& object, int32_t /*replicas*/) const { return ReadScale(object).error(); }

}  // namespace skiff::apiserver
