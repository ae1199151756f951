#include "controllers/policystatus/plan.h"

#include "api/text/yaml.h"
#include "controllers/policystatus/shapes.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

using admissionregistration::v1::ValidatingAdmissionPolicy;

TEST(PolicyStatusPlan, WarnsOnceOfWhatFailsForEachType) {
  auto policy = FromYaml<ValidatingAdmissionPolicy>(R"yaml({metadata: {generation: 2}, spec: {
      paramKind: {apiVersion: a.test/v1, kind: Hat},
      matchConstraints: {resourceRules: [{apiGroups: [a.test, ''], apiVersions: [v1], resources: [pods, hats]},
                                         {apiGroups: ['*'], apiVersions: [v1], resources: [others]}]},
      variables: [{name: kind, expression: object.kind}, {name: broken, expression: object.nope}],
      validations: [{expression: "variables.broken == 1 && object.metadata.labels['a'] == variables.kind"},
                    {expression: object.spec.size > 1, messageExpression: params.spec.size + 'a'}]}})yaml");
  const cel::ShapePtr hat = ShapeOfDefinedType(
      api::ParseYaml("{type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}")
          .value());
  const std::vector<MatchedType> types = TypesMatchedBy(policy.spec(), [&](const api::ResourceId& id) -> MatchedType {
    EXPECT_NE(id.name, "others");
    if (id.Qualified() == "pods") return {id, "Pod", ShapeOfBuiltinType(api::TypeOf<core::v1::Pod>())};
    return {id, "Hat", id.Qualified() == "hats.a.test" ? hat : nullptr};
  });
  policy = Written<ValidatingAdmissionPolicy>(PlanPolicyStatus(policy, types, hat));
  const auto& warnings = policy.status().type_checking().expression_warnings();
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_EQ(warnings[0].field_ref(), "spec.validations[1].expression");
  EXPECT_EQ(warnings[0].warning(),
            "/v1, Kind=Pod: ERROR: <input>:1:12: undefined field 'size'\n | object.spec.size > 1\n | ...........^\n");
  EXPECT_EQ(warnings[1].field_ref(), "spec.validations[1].messageExpression");
  EXPECT_NE(warnings[1].warning().find("^\n\na.test/v1, Kind=Hat: ERROR"), std::string::npos);
  EXPECT_TRUE(PlanPolicyStatus(policy, types, hat).stages.empty());
}

}  // namespace
}  // namespace skiff::controllers
