#include "api/pod_resources.h"

#include <gtest/gtest.h>

#include "api/codec.h"

namespace skiff::api {
namespace {

std::string ResourceListText(const ResourceList& list) {
  std::string text;
  for (const auto& [name, amount] : list) text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, amount.Text());
  return text;
}

TEST(ResourceQuantityTest, AddsExactlyAndKeepsTheFirstNotation) {
  const auto sum = [](const char* a, const char* b) { return (ResourceQuantity(a) + ResourceQuantity(b)).Text(); };
  EXPECT_EQ(sum("100m", "0.9"), "1");
  EXPECT_EQ(sum("1Gi", "512Mi"), "1536Mi");
  EXPECT_EQ(sum("0", "1Ki"), "1Ki");
  EXPECT_EQ(sum("1k", "1Ki"), "2024");
  EXPECT_EQ(sum("9E", "9E"), "18E");
  EXPECT_GT(ResourceQuantity("1Ei") + ResourceQuantity("1m"), ResourceQuantity("1024Pi"));
}

TEST(PodResourcesTest, IsThePeakOfThePodsLife) {
  struct Case {
    const char* spec;
    const char* requests;
    const char* limits;
  };
  const Case cases[] = {
      {"containers: [{resources: {requests: {cpu: 1}}}, {resources: {requests: {cpu: 500m}, limits: {cpu: 2}}}]",
       "cpu=1500m", "cpu=2"},
      {"{initContainers: [{resources: {requests: {cpu: 3, memory: 1Mi}}}], "
       "containers: [{resources: {requests: {cpu: 1, memory: 2Mi}}}]}",
       "cpu=3 memory=2Mi", ""},
      {"{initContainers: [{resources: {requests: {cpu: 3}}}, {restartPolicy: Always, resources: {requests: {cpu: 1, "
       "memory: 1Mi}}}, {resources: {requests: {cpu: 4}}}], containers: [{resources: {requests: {memory: 1Mi}}}]}",
       "cpu=5 memory=2Mi", ""},
      {"{resources: {requests: {cpu: 4}}, overhead: {cpu: 1, memory: 1Mi}, "
       "containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]}",
       "cpu=5 memory=1Mi", "cpu=3"},
  };
  for (const Case& each : cases) {
    const Type type{.prototype = &core::v1::PodSpec::default_instance()};
    const auto spec = Decode<core::v1::PodSpec>(FromYamlText(type, each.spec).value());
    EXPECT_EQ(ResourceListText(PodRequests(spec)), each.requests) << each.spec;
    EXPECT_EQ(ResourceListText(PodLimits(spec)), each.limits) << each.spec;
  }
}

}  // namespace
}  // namespace skiff::api
