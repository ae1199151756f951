#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

class SetRules : public ServedKinds {
 protected:
  std::string Made(std::string_view path, std::string_view fields = "") {
    return Verdict(Create(path, fmt::format("{{metadata: {{name: a}}, spec: {{selector: {{matchLabels: {{a: b}}}}, "
                                            "template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: "
                                            "[{{name: app, image: a}}]}}}}, {}}}}}",
                                            fields)));
  }
};

TEST_F(SetRules, AClaimTemplateNeedsTheNameOfAVolume) {
  EXPECT_EQ(Made("apps/v1 statefulsets",
                 "volumeClaimTemplates: [{metadata: {name: my.data}, spec: {accessModes: "
                 "[ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"),
            "spec.template.spec.volumes[0].name=Invalid");
}

TEST_F(SetRules, TheCountsOfAStatusMustBePossible) {
  for (const std::string kind : {"apps/v1 statefulsets", "apps/v1 daemonsets"}) {
    ASSERT_EQ(Made(kind), "ok");
    EXPECT_EQ(Verdict(Patch(kind + " a status", R"({"status": {"collisionCount": 2}})")), "ok");
    EXPECT_EQ(Verdict(Patch(kind + " a status", R"({"status": {"collisionCount": 1}})")),
              "status.collisionCount=Invalid");
  }
  EXPECT_EQ(Verdict(Patch("apps/v1 statefulsets a status", R"({"status": {"currentReplicas": 1}})")),
            "status.currentReplicas=Invalid");
  EXPECT_EQ(Verdict(Patch("apps/v1 daemonsets a status", R"({"status": {"numberReady": -1}})")),
            "status.numberReady=Invalid");
}

}  // namespace
}  // namespace skiff::apiserver
