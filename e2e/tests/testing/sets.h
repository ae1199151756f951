#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "e2e/tests/testing/workloads.h"
#include "proto/apps/v1/sets.pb.h"

// Ways to drive a StatefulSet or DaemonSet called "web", in the namespace "default".
namespace skiff::e2e {

// As DeploymentOf. A StatefulSet has three replicas.
template <typename Set>
Set WebSet(const std::string& image = "app:1") {
  const apps::v1::Deployment model = DeploymentOf("web", 0, image);
  Set set;
  *set.mutable_metadata() = model.metadata();
  *set.mutable_spec()->mutable_selector() = model.spec().selector();
  *set.mutable_spec()->mutable_template_() = model.spec().template_();
  if constexpr (std::is_same_v<Set, apps::v1::StatefulSet>) set.mutable_spec()->set_replicas(3);
  return set;
}

inline core::v1::PersistentVolumeClaim ClaimTemplateOf(const std::string& name) {
  core::v1::PersistentVolumeClaim claim;
  claim.mutable_metadata()->set_name(name);
  claim.mutable_spec()->add_access_modes("ReadWriteOnce");
  (*claim.mutable_spec()->mutable_resources()->mutable_requests())["storage"].set_text("1Gi");
  return claim;
}

inline std::string ImagePatch(std::string_view image) {
  return fmt::format(R"({{"spec":{{"template":{{"spec":{{"containers":[{{"name":"app","image":"{}"}}]}}}}}}}})", image);
}

}  // namespace skiff::e2e
