#include <gmock/gmock.h>

#include <string>

#include "base/text.h"
#include "e2e/containers/testing/container_cluster.h"

namespace skiff::e2e {
namespace {

class ContainerPulls : public ContainerCluster {
 protected:
  // Debian's registry, with the image team/app:1, which the engine itself no longer has nor may pull.
  void StartRegistry() {
    WritePrivateFile(engine_.folder() / "htpasswd",
                     "ada:$2y$04$abcdefghijklmnopqrstuuwA.FmX0xZrO.vYJw66kaWJHn86/jvxC\n")
        .value();
    WritePrivateFile(engine_.folder() / "registry.yml", fmt::format(R"(
version: 0.1
storage: {{inmemory: {{}}}}
http: {{addr: "127.0.0.1:5000"}}
auth: {{htpasswd: {{realm: test, path: {}/htpasswd}}}}
)",
                                                                    engine_.folder().string()))
        .value();
    engine_.Run("docker-registry serve $folder/registry.yml >>$folder/log 2>&1 &").value();
    ASSERT_TRUE(
        Soon([&] { return engine_.Run(fmt::format("engine login -u ada -p '{}' 127.0.0.1:5000", kPassword)).ok(); }));
    engine_
        .Run(fmt::format("engine tag localhost/busybox:1 {0} && engine push {0} && engine rmi {0} && "
                         "engine logout 127.0.0.1:5000",
                         kImage))
        .value();
  }

  void ApplySecret(std::string_view name, std::string_view type, const std::string& json) {
    Apply(fmt::format(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: {0}}}, type: kubernetes.io/{1}, data: {{.{1}: '{2}'}}}}",
        name, type, EncodeBase64(json)));
  }

  void ApplyPuller(std::string_view name, std::string_view spec) {
    Apply(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}, spec: {{restartPolicy: Never, {},"
                    "containers: [{{name: app, image: '{}', imagePullPolicy: Always, command: [id]}}]}}}}",
                    name, spec, kImage));
  }

  static constexpr std::string_view kImage = "127.0.0.1:5000/team/app:1";
  static constexpr std::string_view kPassword = "open:sesame?>>";
};

TEST_P(ContainerPulls, ARegistryThatNeedsAPasswordGetsItFromImagePullSecrets) {
  ASSERT_NO_FATAL_FAILURE(StartRegistry());
  ApplySecret("wrong", "dockerconfigjson",
              R"({"auths": {"127.0.0.1:5000/team": {"username": "ada", "password": "not-sesame"}}})");
  ApplySecret("right", "dockerconfigjson",
              fmt::format(R"({{"auths": {{"http://127.0.0.1:5000": {{"auth": "{}"}}}}}})",
                          EncodeBase64(fmt::format("ada:{}", kPassword))));
  ApplySecret("legacy", "dockercfg",
              fmt::format(R"({{"127.0.0.1:5000": {{"username": "ada", "password": "{}"}}}})", kPassword));
  Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: puller}, imagePullSecrets: [{name: legacy}]}");

  ApplyPuller("own", "imagePullSecrets: [{name: wrong}, {name: right}]");
  ApplyPuller("by-account", "serviceAccountName: puller");
  for (const char* pod : {"own", "by-account"})
    EXPECT_TRUE(Soon([&] { return StatusOf(pod).phase() == "Succeeded"; })) << pod;

  ApplyPuller("anonymous", "imagePullSecrets: [{name: absent}]");
  ApplyPuller("mistaken", "imagePullSecrets: [{name: wrong}]");
  for (const char* pod : {"anonymous", "mistaken"})
    EXPECT_TRUE(Soon([&] { return ContainerOf(pod).state().waiting().reason() == "ImagePullBackOff"; })) << pod;
  EXPECT_TRUE(SoonAnEventSays("Unable to retrieve some image pull secrets (absent)"));
  EXPECT_THAT(EventLines(), ::testing::Not(::testing::HasSubstr("sesame")));
}

SKIFF_ON_EACH_ENGINE(ContainerPulls);

}  // namespace
}  // namespace skiff::e2e
