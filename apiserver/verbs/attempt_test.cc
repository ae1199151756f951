#include "apiserver/verbs/attempt.h"

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using AttemptTest = ServedKinds;

TEST_F(AttemptTest, AWriteThatIsAlwaysOvertakenEndsInAConflict) {
  Call call{user_, {client::Verb::kUpdate, {"", "v1", "configmaps"}, "default", "a"}};
  const KindPtr kind = registry_.catalog().Find(call.request.resource);
  int rounds = 0;
  const auto overtaken = [&](Attempt&) -> Attempt::Outcome {
    if (++rounds > 100) return Fail(Reason::kTimeout, "it goes on for ever");
    return std::optional<client::Response>();
  };
  EXPECT_TRUE(Attempt::UntilCommitted(registry_, call, *kind, overtaken, Duration::zero()).Is(Reason::kConflict));
}

TEST_F(AttemptTest, AnObjectThatEtcdWouldRefuseIsNotStored) {
  const auto pod_of = [&](size_t bytes) {
    return Verdict(Create(
        "v1 pods",
        fmt::format("{{metadata: {{generateName: a}}, spec: {{containers: [{{name: a, image: a, args: [{}]}}]}}}}",
                    std::string(bytes, 'x'))));
  };
  EXPECT_EQ(pod_of(1500 << 10), "ok");
  EXPECT_EQ(pod_of(1536 << 10), "RequestEntityTooLarge");
}

}  // namespace
}  // namespace skiff::apiserver
