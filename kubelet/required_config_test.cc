#include "kubelet/required_config.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "api/codec.h"

namespace skiff::kubelet {
namespace {

TEST(RequiredConfigTest, IsWhatIsUsedAndNotOptional) {
  api::FieldWarnings warnings;
  const auto pod =
      api::Decode<core::v1::PodSpec>(api::FromYamlText({.prototype = &core::v1::PodSpec::default_instance()}, R"(
initContainers: [{name: setup, envFrom: [{secretRef: {name: a}}, {configMapRef: {name: x, optional: true}}]}]
containers:
- name: app
  env: [{name: PLAIN, value: v}, {name: B, valueFrom: {configMapKeyRef: {name: b, key: k}}}]
  volumeMounts: [{name: files, mountPath: /f}, {name: mixed, mountPath: /m}]
volumes:
- {name: files, secret: {secretName: c, items: [{key: pem, path: p}]}}
- {name: mixed, projected: {sources: [{configMap: {name: d}}, {secret: {name: x, optional: true}}]}}
- {name: unmounted, configMap: {name: x}}
)",
                                                       &warnings)
                                         .value());
  std::vector<std::string> lines;
  for (const ConfigReference& r : RequiredConfig(pod))
    lines.push_back(
        fmt::format("{} {}/{} for {}{}", r.secret ? "secret" : "map", r.name, r.key, r.volume, r.container));
  EXPECT_THAT(lines, ::testing::ElementsAre("secret a/ for setup", "map b/k for app", "secret c/pem for files",
                                            "map d/ for mixed"));
}

}  // namespace
}  // namespace skiff::kubelet
