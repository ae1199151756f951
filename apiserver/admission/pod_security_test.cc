#include <gmock/gmock.h>

#include "apiserver/admission/pod_security_standards.h"
#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver::pod_security {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// The checks that a pod fails. The arguments are YAML for its spec and for its one container.
std::string Failed(LevelVersion standard, std::string_view spec, std::string_view container = "",
                   std::string_view annotations = "") {
  const std::string yaml =
      fmt::format("{{metadata: {{annotations: {{{}}}}}, spec: {{initContainers: [{{name: a, {}}}], {}}}}}", annotations,
                  container, spec);
  const auto pod = api::Decode<core::v1::Pod>(api::FromYamlText(api::TypeOf<core::v1::Pod>(), yaml).value());
  std::vector<std::string_view> reasons;
  for (const Violation& violation : Evaluate(standard, pod.metadata(), pod.spec())) reasons.push_back(violation.reason);
  return fmt::to_string(fmt::join(reasons, ", "));
}

TEST(PodSecurityStandards, BaselineRefusesEachWayToTheHost) {
  struct Case {
    std::string_view reason, spec, container, annotations;
  };
  constexpr Case kCases[] = {
      {"",
       "securityContext: {sysctls: [{name: net.ipv4.tcp_rmem}], seLinuxOptions: {type: container_engine_t, level: s0}}",
       "securityContext: {capabilities: {add: [CHOWN]}, procMount: Default, appArmorProfile: {type: Localhost}}"},
      {"forbidden AppArmor profile", "securityContext: {appArmorProfile: {type: Unconfined}}"},
      {"forbidden AppArmor profile", "", "", "container.apparmor.security.beta.kubernetes.io/a: unconfined"},
      {"non-default capabilities", "", "securityContext: {capabilities: {add: [NET_RAW]}}"},
      {"host namespaces", "hostIPC: true"},
      {"hostPath volumes", "volumes: [{name: a, hostPath: {path: /}}]"},
      {"hostPort", "", "ports: [{hostPort: 1}]"},
      {"probe or lifecycle host", "", "lifecycle: {preStop: {httpGet: {host: a}}}"},
      {"privileged", "", "securityContext: {privileged: true}"},
      {"procMount", "", "securityContext: {procMount: Unmasked}"},
      {"seLinuxOptions", "", "securityContext: {seLinuxOptions: {role: a}}"},
      {"seccompProfile", "", "securityContext: {seccompProfile: {type: Unconfined}}"},
      {"forbidden sysctls", "securityContext: {sysctls: [{name: kernel.msgmax}]}"},
      {"hostProcess", "securityContext: {windowsOptions: {hostProcess: true}}"},
  };
  for (const Case& each : kCases) {
    EXPECT_EQ(Failed({Level::kBaseline}, each.spec, each.container, each.annotations), each.reason);
    EXPECT_EQ(Failed({Level::kPrivileged}, each.spec, each.container, each.annotations), "");
  }
}

TEST(PodSecurityStandards, RestrictedTakesThePodsSettingsForItsContainers) {
  const LevelVersion restricted{Level::kRestricted};
  const std::string pod = "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}";
  const auto hardened = [](const std::string& more) {
    return "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}, " +
           more + "}";
  };
  EXPECT_EQ(Failed(restricted, pod, hardened("")), "");
  EXPECT_EQ(Failed(restricted, "", hardened("")), "runAsNonRoot != true, seccompProfile");
  EXPECT_EQ(Failed(restricted, pod, hardened("runAsNonRoot: false, runAsUser: 0, seccompProfile: {type: Unconfined}")),
            "runAsNonRoot != true, runAsUser=0, seccompProfile");
  EXPECT_EQ(Failed(restricted, pod + ", volumes: [{name: a, hostPath: {path: /}}]", hardened("")),
            "restricted volume types");
}

TEST(PodSecurityStandards, FollowTheirVersion) {
  EXPECT_EQ(Failed({Level::kRestricted, 7}, ""), "runAsNonRoot != true");
  EXPECT_EQ(Failed({Level::kRestricted, 19}, ""),
            "allowPrivilegeEscalation != false, runAsNonRoot != true, seccompProfile");
  EXPECT_THAT(Failed({Level::kRestricted, 24}, "os: {name: windows}"), HasSubstr("unrestricted capabilities"));
  EXPECT_EQ(Failed({Level::kRestricted, 25}, "os: {name: windows}"), "runAsNonRoot != true");
  EXPECT_EQ(Failed({Level::kBaseline, 31}, "securityContext: {sysctls: [{name: net.ipv4.tcp_rmem}]}"),
            "forbidden sysctls");
  EXPECT_EQ(Failed({Level::kBaseline, 33}, "", "livenessProbe: {tcpSocket: {host: a}}"), "");
  const std::string annotation = "seccomp.security.alpha.kubernetes.io/pod: unconfined";
  EXPECT_EQ(Failed({Level::kBaseline, 18}, "", "", annotation), "seccompProfile");
  EXPECT_EQ(Failed({Level::kBaseline, 19}, "", "", annotation), "");
}

class PodSecurityAdmission : public ServedKinds {
 protected:
  std::string Label(std::string_view mode, std::string_view value) {
    return Verdict(
        Patch("v1 namespaces default",
              fmt::format(R"({{"metadata": {{"labels": {{"pod-security.kubernetes.io/{}": "{}"}}}}}})", mode, value)));
  }

  std::string CreateHostPod(const std::string& name) {
    return Verdict(Create("v1 pods", "{metadata: {name: " + name + "}, " + kHostSpec + "}"));
  }

  static constexpr char kHostSpec[] =
      "spec: {hostPID: true, restartPolicy: Never, containers: [{name: app, image: a}]}";
};

TEST_F(PodSecurityAdmission, EnforceRefusesPodsAndWarnsOfTemplates) {
  ASSERT_EQ(Label("enforce", "baseline"), "ok");
  EXPECT_EQ(CreateHostPod("a"), "Forbidden");
  Create("batch/v1 cronjobs",
         fmt::format(
             "{{metadata: {{name: a}}, spec: {{schedule: '@daily', jobTemplate: {{spec: {{template: {{{}}}}}}}}}}}",
             kHostSpec))
      .value();
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr(R"(would violate PodSecurity "baseline:latest": host namespaces)")));
}

TEST_F(PodSecurityAdmission, WarnAndAuditRefuseNothing) {
  ASSERT_EQ(Label("audit", "restricted"), "ok");
  EXPECT_EQ(CreateHostPod("a"), "ok");
  EXPECT_THAT(warnings_, IsEmpty());
  ASSERT_EQ(Label("warn", "baseline"), "ok");
  ASSERT_EQ(Label("warn-version", "v1.30"), "ok");
  EXPECT_EQ(CreateHostPod("b"), "ok");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("baseline:v1.30")));
}

TEST_F(PodSecurityAdmission, OlderPodsAreNamedAndMayChangeAllButTheirImages) {
  for (const char* name : {"a", "b"}) ASSERT_EQ(CreateHostPod(name), "ok");
  ASSERT_EQ(Label("enforce", "baseline"), "ok");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("existing pods"), "a (and 1 other pod): host namespaces"));
  EXPECT_EQ(Verdict(Patch("v1 pods a", R"({"metadata": {"labels": {"a": "b"}}})")), "ok");
  api::Json pod = Get("v1 pods a").value();
  pod.at("spec").at("containers").at(0).as_object()["image"] = "b";
  EXPECT_EQ(Verdict(Update("v1 pods a", api::JsonText(pod))), "Forbidden");
}

TEST_F(PodSecurityAdmission, LabelsMustBeUnderstood) {
  EXPECT_EQ(Label("warn", "strict"), "metadata.labels[pod-security.kubernetes.io/warn]=Invalid");
  for (const char* version : {"1.25", "v1.025", "v2.0", "v1.25.1", "v1.-1", ""})
    EXPECT_THAT(Label("audit-version", version), HasSubstr("audit-version]=Invalid")) << version;
  EXPECT_EQ(Label("audit-version", "v1.99"), "ok");
}

}  // namespace
}  // namespace skiff::apiserver::pod_security
