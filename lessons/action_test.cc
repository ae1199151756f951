#include "lessons/action.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/text/yaml.h"

namespace skiff::lessons {
namespace {

// The command, or else what is wrong with the action.
std::string Worded(std::string_view yaml) {
  const api::Json action = api::ParseYaml(yaml).value();
  const Result<> checked = CheckAction(action, "do");
  return checked.ok() ? CommandFor(action, "class") : checked.error().message;
}

TEST(Action, IsWordedAsACommand) {
  EXPECT_EQ(Worded("{scale: rs/web-1, replicas: 0}"), "kubectl-lite scale rs/web-1 --replicas=0 -n class");
  EXPECT_EQ(Worded("{undo: deployment/web, via: client, revision: 2}"),
            "kubectl-lite rollout undo deployment/web --via=client --to-revision=2 -n class");
  EXPECT_EQ(Worded("{annotate: svc/web, with: {a: 1, b: null}}"),
            "kubectl-lite annotate svc/web a=1 b- --overwrite -n class");
  EXPECT_EQ(Worded("{advance: 5m}"), "kubectl-lite clock advance 5m");
  EXPECT_EQ(Worded("{recover: node-2}"), "kubectl-lite annotate node/node-2 sim.skiff/fault- --overwrite");
}

TEST(Action, QuotesWhatAShellWouldRead) {
  EXPECT_EQ(Worded(R"-({snapshot: "it's $(late)"})-"), R"(kubectl-lite snapshot save 'it'\''s $(late)')");
  EXPECT_EQ(Worded("{restore: ''}"), "kubectl-lite snapshot restore ''");
}

TEST(Action, AMistakeNamesItsField) {
  EXPECT_THAT(Worded("{jump: high}"), testing::StartsWith("do: needs one of the verbs apply, patch"));
  EXPECT_THAT(Worded("3"), testing::StartsWith("do: needs one of the verbs"));
  EXPECT_EQ(Worded("{scale: deployment/web}"), "do.replicas: is required");
  EXPECT_THAT(Worded("{scale: deployment/web, replicas: -1}"), testing::StartsWith("do.replicas: must be a whole"));
  EXPECT_EQ(Worded("{pause: node, step: node}"), "do.step: no such field; there are pause");
  EXPECT_EQ(Worded("{delete: pods}"), "do.delete: must name an object, such as deployment/web");
  EXPECT_EQ(Worded("{delete: boats/one}"), "do.delete: \"boats\" is no built-in resource");
  EXPECT_EQ(Worded("{undo: pod/web, via: client}"), "do.undo: must name a Deployment, a StatefulSet or a DaemonSet");
}

TEST(Action, NamesNoFileButTheWorkbenchsOwn) {
  EXPECT_THAT(Worded("{explore: 'gateway.sh; id', faults: crash}"), testing::StartsWith("do.explore: must be one of"));
  EXPECT_THAT(Worded("{show: ../kubeconfig}"), testing::StartsWith("do.show: must be one of"));
  EXPECT_THAT(Worded("{copy: mended.sh, to: ../profile}"), testing::StartsWith("do.to: must be one of"));
}

TEST(Action, ReachesNoObjectOutsideItsNamespace) {
  EXPECT_EQ(Worded("{delete: namespace/default}"), "do.delete: namespaces lie outside any namespace");
  EXPECT_THAT(Worded("{apply: {apiVersion: v1, kind: Node, metadata: {name: one}}}"),
              testing::HasSubstr("no built-in kind that lives in a namespace"));
}

}  // namespace
}  // namespace skiff::lessons
