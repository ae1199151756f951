#pragma once

#include <string_view>

#include "api/codec.h"
#include "api/resource.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"

// The workloads that keep revisions: Deployments, StatefulSets and DaemonSets.
namespace skiff::api {

inline bool HasRevisions(const ResourceId& resource) {
  return resource.group == "apps" &&
         (resource.name == "deployments" || resource.name == "statefulsets" || resource.name == "daemonsets");
}

// Calls a generic function with the message of a resource that HasRevisions.
template <typename Function>
auto WithWorkloadType(const ResourceId& resource, const Function& function) {
  if (resource.name == "statefulsets") return function.template operator()<apps::v1::StatefulSet>();
  if (resource.name == "daemonsets") return function.template operator()<apps::v1::DaemonSet>();
  return function.template operator()<apps::v1::Deployment>();
}

inline core::v1::PodTemplateSpec PodTemplateOf(const ResourceId& resource, std::string_view workload) {
  return WithWorkloadType(resource, [&]<typename Workload>() -> core::v1::PodTemplateSpec {
    return Decode<Workload>(workload).spec().template_();
  });
}

}  // namespace skiff::api
