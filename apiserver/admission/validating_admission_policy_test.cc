#include <gmock/gmock.h>

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class AdmissionPolicies : public ServedKinds {
 protected:
  static constexpr char kPolicies[] = "admissionregistration.k8s.io/v1 validatingadmissionpolicies";
  static constexpr char kBindings[] = "admissionregistration.k8s.io/v1 validatingadmissionpolicybindings";

  // Replaces the policy and its binding.
  void Enforce(std::string_view spec, std::string_view binding = "validationActions: [Deny]",
               std::string_view resource = "configmaps") {
    for (const std::string collection : {kPolicies, kBindings}) std::ignore = Delete(collection + " p");
    Create(kPolicies, fmt::format(R"({{metadata: {{name: p}}, spec: {{{}, matchConstraints: {{resourceRules: [
        {{apiGroups: ['*'], apiVersions: [v1], operations: ['*'], resources: ['{}']}}]}}}}}})",
                                  spec, resource))
        .value();
    Create(kBindings, fmt::format("{{metadata: {{name: p}}, spec: {{policyName: p, {}}}}}", binding)).value();
  }

  // "ok", or the reason and what follows the names of the policy and binding.
  std::string Try(std::string_view name, std::string_view data = "") {
    const auto answer = Create("v1 configmaps", fmt::format("{{metadata: {{name: {}}}, data: {{{}}}}}", name, data));
    if (answer.ok()) return "ok";
    const std::string& message = answer.error().message;
    return fmt::format("{}{}", ReasonName(answer.error().reason),
                       message.substr(message.find(':', message.find("denied"))));
  }

  void AddParams(std::string_view name, std::string_view most) {
    Create("v1 secrets", fmt::format("{{metadata: {{name: {}, labels: {{most: '{}'}}}}}}", name, most)).value();
  }
};

TEST_F(AdmissionPolicies, DenyWithTheFirstFailureAndTheBestMessageThatTheyHave) {
  Enforce(R"cel(validations: [
      {expression: "!has(object.data.a)", reason: Forbidden, message: plain, messageExpression: "'no ' + object.data.b"},
      {expression: "object.metadata.name != 'bad'"}])cel");
  EXPECT_EQ(Try("bad", "a: x, b: thanks"), "Forbidden: no thanks");
  EXPECT_EQ(Try("bad", "a: x"), "Forbidden: plain");
  EXPECT_EQ(Try("bad", "c: x"), "Invalid: failed expression: object.metadata.name != 'bad'");
  EXPECT_EQ(Try("good", "c: x"), "ok");
}

TEST_F(AdmissionPolicies, WarnOrAuditAsTheBindingSaysButNeverJudgeThemselves) {
  Enforce("validations: [{expression: 'false', message: never}]", "validationActions: [Deny]", "*");
  EXPECT_EQ(Try("a"), "Invalid: never");
  Enforce("validations: [{expression: 'false', message: never}]", "validationActions: [Warn, Audit]");
  EXPECT_EQ(Try("a"), "ok");
  EXPECT_THAT(warnings_, ElementsAre("Validation failed for ValidatingAdmissionPolicy 'p' with binding 'p': never"));
  Enforce("auditAnnotations: [{key: a, valueExpression: 'string(object.data.a)'}]", "validationActions: [Audit]");
  EXPECT_EQ(Try("b", "a: x"), "ok");
  EXPECT_THAT(Try("c"), HasSubstr("no such key: data"));
}

TEST_F(AdmissionPolicies, LeaveErrorsToTheFailurePolicyUnlessAConditionIsFalse) {
  const std::string spec = R"cel(validations: [{expression: "object.data.b == 'y'"}], matchConditions: [
      {name: a, expression: "object.data.a == 'x'"}, {name: b, expression: "request.name != 'exempt'"}])cel";
  Enforce(spec);
  EXPECT_EQ(Try("exempt"), "ok");
  EXPECT_THAT(Try("a", "b: x"), HasSubstr("no such key: a"));
  EXPECT_THAT(Try("a", "a: x"), HasSubstr("no such key: b"));
  Enforce(spec + ", failurePolicy: Ignore");
  EXPECT_EQ(Try("a", "b: x") + Try("b", "a: x"), "okok");
  EXPECT_THAT(Try("c", "a: x, b: x"), HasSubstr("failed expression"));
}

TEST_F(AdmissionPolicies, ComputeVariablesOnlyAsNeededAndInChainsOfAnyLength) {
  std::string variables = "{name: broken, expression: object.absent}, {name: v0, expression: 'size(object.data)'}";
  for (int i = 1; i <= 2000; ++i) variables += fmt::format(", {{name: v{}, expression: variables.v{} + 1}}", i, i - 1);
  Enforce(fmt::format("variables: [{}], validations: [{{expression: variables.v2000 == 2001 || variables.broken}}]",
                      variables));
  EXPECT_EQ(Try("a", "a: x"), "ok");
  EXPECT_THAT(Try("b", "a: x, b: x"), HasSubstr("no such key: absent"));
  Enforce("variables: [{name: a, expression: dyn(variables).a}], validations: [{expression: variables.a == 1}]");
  EXPECT_THAT(Try("c"), HasSubstr("no such key: a"));
}

TEST_F(AdmissionPolicies, MustHoldForEveryParamThatTheBindingSelects) {
  const std::string spec = R"cel(paramKind: {apiVersion: v1, kind: Secret}, validations: [{
      expression: size(object.data) <= int(params.metadata.labels.most), messageExpression: string(params.metadata.name)}])cel";
  Enforce(spec, "validationActions: [Warn], paramRef: {name: two, parameterNotFoundAction: Deny}");
  EXPECT_THAT(Try("a", "a: x"), HasSubstr("no params found"));
  Enforce(spec, "validationActions: [Deny], paramRef: {selector: {}, parameterNotFoundAction: Allow}");
  EXPECT_EQ(Try("a", "a: x, b: x"), "ok");
  AddParams("loose", "2");
  AddParams("tight", "1");
  EXPECT_EQ(Try("b", "a: x, b: x"), "Invalid: tight");
  namespace_ = "kube-system";
  EXPECT_EQ(Try("b", "a: x, b: x"), "ok");
  Enforce("paramKind: {apiVersion: example.com/v1, kind: Absent}, validations: [{expression: 'true'}]");
  EXPECT_THAT(Try("c"), HasSubstr("failed to configure policy"));
}

TEST_F(AdmissionPolicies, MatchByNameSelectorAndEquivalentVersion) {
  Enforce("validations: [{expression: \"namespaceObject.metadata.name == 'other'\", message: denied}]", R"(
      validationActions: [Deny], matchResources: {
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}},
        excludeResourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: ['*'], resourceNames: [a]}]})");
  EXPECT_EQ(Try("a") + Try("b"), "okInvalid: denied");
  EXPECT_FALSE(Delete("v1 configmaps a").ok());
  namespace_ = "kube-system";
  EXPECT_EQ(Try("b"), "ok");
  Enforce(
      "validations: [{expression: \"object.apiVersion == request.requestKind.version\", messageExpression: "
      "string(object.apiVersion)}]",
      "validationActions: [Deny]", "horizontalpodautoscalers");
  EXPECT_THAT(At(Create("autoscaling/v2 horizontalpodautoscalers",
                        "{metadata: {name: h}, spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: "
                        "Deployment, name: a}}}"),
                 ""),
              HasSubstr("denied request: autoscaling/v1"));
}

TEST_F(AdmissionPolicies, AskTheAuthorizerAndGuardTheirParams) {
  Create("rbac.authorization.k8s.io/v1 clusterroles", R"({metadata: {name: r}, rules: [
      {apiGroups: ['*'], resources: [configmaps, validatingadmissionpolicybindings], verbs: [create]},
      {apiGroups: [''], resources: [configmaps], resourceNames: [own], verbs: [approve]}]})")
      .value();
  Create("rbac.authorization.k8s.io/v1 clusterrolebindings",
         "{metadata: {name: r}, roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: ann}]}")
      .value();
  Enforce(R"cel(paramKind: {apiVersion: v1, kind: Secret}, validations: [
      {expression: "authorizer.requestResource.check('approve').allowed()", message: unapproved},
      {expression: "!authorizer.serviceAccount('a', 'b').group('').resource('configmaps').check('create').allowed()"}])cel");
  user_ = {"ann"};
  EXPECT_EQ(Try("own") + Try("other"), "okInvalid: unapproved");
  EXPECT_EQ(Verdict(Create(kBindings, R"({metadata: {name: q}, spec: {policyName: p, validationActions: [Warn],
      paramRef: {name: key, parameterNotFoundAction: Allow}}})")),
            "spec.paramRef=Forbidden");
}

}  // namespace
}  // namespace skiff::apiserver
