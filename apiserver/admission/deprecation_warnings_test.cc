#include <gmock/gmock.h>

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using DeprecationWarningsTest = ServedKinds;

TEST_F(DeprecationWarningsTest, NameEachPlaceInATemplateUntilItStopsChanging) {
  using ::testing::StartsWith;
  Create("v1 podtemplates", R"({metadata: {name: a}, template: {
      metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/app: runtime/default}},
      spec: {containers: [{name: app, image: app}], nodeSelector: {beta.kubernetes.io/os: linux, disk: fast},
             volumes: [{name: code, gitRepo: {repository: code}}]}}})")
      .value();
  EXPECT_THAT(warnings_, ::testing::ElementsAre(StartsWith("template.metadata.annotations[container.seccomp."),
                                                StartsWith("template.spec.nodeSelector[beta.kubernetes.io/os]"),
                                                StartsWith("template.spec.volumes[0].gitRepo")));
  Patch("v1 podtemplates a", R"({"metadata": {"labels": {"a": "b"}}})").value();
  EXPECT_THAT(warnings_, ::testing::IsEmpty());
}

TEST_F(DeprecationWarningsTest, ComeWithEveryRequestForEndpoints) {
  Send(client::Verb::kList, "v1 endpoints").value();
  EXPECT_THAT(warnings_, ::testing::ElementsAre(::testing::HasSubstr("EndpointSlice")));
}

}  // namespace
}  // namespace skiff::apiserver
