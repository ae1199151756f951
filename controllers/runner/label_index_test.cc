#include "controllers/runner/label_index.h"

#include <gtest/gtest.h>

#include <deque>

#include "base/random.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

TEST(LabelIndexTest, SelectsWhatAWalkWould) {
  Random random(1);
  std::deque<std::optional<Object>> pods(60);
  LabelIndex index;
  for (int step = 0; step < 300; ++step) {
    const size_t number = random.Below(pods.size());
    if (pods[number]) index.Remove(*pods[number]);
    pods[number] = Digest(FromYaml<core::v1::Pod>(fmt::format("metadata: {{name: p{:02}, labels: {{a: x{}, k{}: x}}}}",
                                                              number, random.Below(4), random.Below(3))));
    index.Add(*pods[number]);
    for (const char* text : {"", "a=x1", "a in (x0,x3),k1", "k2", "a!=x1", "!k0,a=x2", "b=x"}) {
      const api::LabelSelector selector = api::LabelSelector::Parse(text).value();
      std::vector<const Object*> walked;
      for (const std::optional<Object>& pod : pods) {
        if (pod && selector.Matches(pod->meta())) walked.push_back(&*pod);
      }
      ASSERT_EQ(index.Select(selector), walked) << text;
    }
  }
}

}  // namespace
}  // namespace skiff::controllers
