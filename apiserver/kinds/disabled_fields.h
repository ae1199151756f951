#pragma once

#include <string_view>

#include "apiserver/validation/validation.h"

namespace skiff::core::v1 {
class PodSpec;
class PodStatus;
}  // namespace skiff::core::v1

namespace skiff::apiserver {

// Drops, with a warning, the fields whose feature gate is off in Kubernetes 1.34. A field that the stored object uses
// is kept. So is one that a new object's stored controller uses, or a ReplicaSet would never match its Deployment.
class DisabledFields {
 public:
  explicit DisabledFields(const Change& change) : change_(change) {}

  // For a field that is set. `name` is its name in JSON, and `at` the path of `holder`. Returns whether it was dropped.
  bool Drop(api::Message& holder, std::string_view name, std::string_view gate, const FieldPath& at) const;
  void DropFromPod(core::v1::PodSpec& spec, const FieldPath& at) const;
  void DropFromPodStatus(core::v1::PodStatus& status, const FieldPath& at) const;
  // For a field that the caller drops whatever is stored.
  void Warn(const FieldPath& field, std::string_view gate) const;

 private:
  const Change& change_;
};

}  // namespace skiff::apiserver
