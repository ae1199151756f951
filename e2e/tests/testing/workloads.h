#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "e2e/harness/cluster.h"

// What the end-to-end tests share.
namespace skiff::e2e {

// For ASSERT_TRUE and EXPECT_TRUE, which then print the error.
template <typename T>
::testing::AssertionResult Ok(const Result<T>& result) {
  if (result.ok()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << result.error().message;
}

// A Deployment whose pods are labelled app=NAME, with one container called "app".
inline apps::v1::Deployment DeploymentOf(const std::string& name, int replicas, const std::string& image = "app:1") {
  apps::v1::Deployment deployment;
  deployment.mutable_metadata()->set_name(name);
  apps::v1::DeploymentSpec& spec = *deployment.mutable_spec();
  spec.set_replicas(replicas);
  (*spec.mutable_selector()->mutable_match_labels())["app"] = name;
  (*spec.mutable_template_()->mutable_metadata()->mutable_labels())["app"] = name;
  core::v1::Container& container = *spec.mutable_template_()->mutable_spec()->add_containers();
  container.set_name("app");
  container.set_image(image);
  return deployment;
}

inline Result<apps::v1::Deployment> SetImage(harness::Cluster& cluster, const std::string& name,
                                             std::string_view image) {
  return cluster.deployments().Patch(
      name,
      fmt::format(R"({{"spec":{{"template":{{"spec":{{"containers":[{{"name":"app","image":"{}"}}]}}}}}}}})", image));
}

}  // namespace skiff::e2e
