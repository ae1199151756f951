#include "apiserver/custom/definition_validation.h"

#include "apiserver/custom/definition.h"
#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

class DefinitionSchemas : public ServedKinds {
 protected:
  static meta::v1::Unstructured WithProperties(std::string_view properties) {
    const std::string yaml = fmt::format(R"({{metadata: {{name: hats.example.test}}, status: {{storedVersions: [v1]}},
        spec: {{group: example.test, scope: Cluster, names: {{plural: hats, singular: hat, kind: Hat, listKind: Hats}},
        versions: [{{name: v1, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{{}}}}}}}}}]}}}})",
                                         properties);
    return api::Decode<meta::v1::Unstructured>(api::FromYamlText(DefinitionResource().type, yaml).value());
  }

  // The fields at fault, from the schema's root.
  std::string Faults(std::string_view properties, std::string_view old_properties) {
    meta::v1::Unstructured object = WithProperties(properties);
    const meta::v1::Unstructured old = WithProperties(old_properties);
    Call call;
    std::string fields;
    for (const Cause& cause : ValidateDefinition({registry_, call, DefinitionResource(), &object, &old})) {
      fields += cause.field.substr(std::min(cause.field.find("properties"), cause.field.size() - 1));
    }
    return fields;
  }
};

TEST_F(DefinitionSchemas, MayKeepAMistakeThatWasStoredButGainNone) {
  const std::string stored = "kind: {type: string, default: Hat}, ";
  EXPECT_EQ(Faults(stored, ""), "properties[kind].default");
  EXPECT_EQ(Faults(stored + "size: {type: integer}", stored), "");
  EXPECT_EQ(Faults(stored + "metadata: {type: object, properties: {name: {type: string, default: a}}}", stored),
            "properties[metadata].properties[name].default");
}

TEST_F(DefinitionSchemas, MayKeepARuleThatWouldNowBeRefused) {
  const auto with_rules = [](std::string_view rules) {
    return fmt::format("a: {{type: array, items: {{type: string}}, x-kubernetes-validations: [{}]}}", rules);
  };
  const std::string stored = "{rule: self.sort() == self}, {rule: 'self.all(x, self.all(y, x == y))'}";
  EXPECT_NE(Faults(with_rules(stored), ""), "");
  EXPECT_EQ(Faults(with_rules("{rule: size(self) > 0}, " + stored), with_rules(stored)), "");
  EXPECT_NE(Faults(with_rules("{rule: 'true'}, {rule: 'self.all(x, self.all(y, x != y))'}"), with_rules(stored)), "");
}

}  // namespace
}  // namespace skiff::apiserver
