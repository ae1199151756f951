#include "controllers/runner/cache.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

using ::testing::ElementsAre;

client::WatchEvent PodEvent(std::string_view name, std::string_view uid, int version, std::string_view owner) {
  const auto pod = FromYaml<core::v1::Pod>(fmt::format(
      "metadata: {{name: {}, namespace: default, uid: {}, resourceVersion: '{}', ownerReferences: [{{uid: {}}}]}}",
      name, uid, version, owner));
  return {.revision = version, .object = Share(api::Encode(pod)), .stored_as = "pods"};
}

TEST(CacheTest, ANewListIsReportedAsItsDifferenceAndKeepsTheIndexTrue) {
  std::vector<std::string> changes;
  Cache cache([&](const Delta& delta) {
    changes.push_back(fmt::format("{}>{}", delta.before ? delta.before->uid : "", delta.after ? delta.after->uid : ""));
  });
  cache.Replace(std::vector{PodEvent("same", "s", 1, "x"), PodEvent("moved", "m", 2, "x"),
                            PodEvent("reborn", "r", 3, "x"), PodEvent("gone", "g", 4, "x")},
                4);
  changes.clear();
  cache.Replace(
      std::vector{PodEvent("same", "s", 1, "x"), PodEvent("moved", "m", 5, "z"), PodEvent("reborn", "r2", 7, "z")}, 9);
  EXPECT_THAT(changes, ElementsAre("m>m", "r>", ">r2", "g>"));
  EXPECT_EQ(cache.revision(), 9);
  EXPECT_THAT(cache.DependentsOf("x"), ElementsAre(cache.FindUid("s")));
  EXPECT_THAT(cache.DependentsOf("z"), ElementsAre(cache.FindUid("m"), cache.FindUid("r2")));
  EXPECT_EQ(cache.FindUid("r"), nullptr);
}

TEST(CacheTest, TheFirstListIsWholeBeforeAnyOfItIsReported) {
  std::vector<bool> owner_found;
  Cache cache([&](const Delta& delta) { owner_found.push_back(cache.FindUid(delta.after->owners[0].uid) != nullptr); });
  cache.Replace(std::vector{PodEvent("a", "ua", 1, "ub"), PodEvent("b", "ub", 2, "ua")}, 2);
  EXPECT_THAT(owner_found, ElementsAre(true, true));
}

// "a-b/" sorts before "a/", though "a" sorts before "a-b".
TEST(CacheTest, EveryIndexAgreesWithAMapOfPathsAfterRandomChanges) {
  constexpr std::array kNamespaces = {"a", "a-b", "ab", "b"};
  Random random(20);
  Cache cache;
  std::map<std::string, core::v1::Pod> model;
  for (int version = 1; version <= 3000; ++version) {
    core::v1::Pod pod;
    meta::v1::ObjectMeta& metadata = *pod.mutable_metadata();
    metadata.set_namespace_(kNamespaces.at(random.Below(kNamespaces.size())));
    metadata.set_name(std::to_string(random.Below(100)));
    const std::string path = PathOf(metadata.namespace_(), metadata.name());
    metadata.set_uid(fmt::format("{}#{}", path, random.Below(2)));
    metadata.set_resource_version(std::to_string(version));
    metadata.add_owner_references()->set_uid(random.Below(2) == 0 ? "x" : "y");
    pod.mutable_spec()->set_node_name(random.Below(2) == 0 ? "node" : "");
    const bool removed = random.Below(3) == 0;
    cache.Apply({removed ? client::EventType::kDeleted : client::EventType::kModified, version, Share(api::Encode(pod)),
                 "pods"});
    model[path] = pod;
    if (removed) model.erase(path);
    const Object* found = cache.Find(KeyFor<core::v1::Pod>(metadata.namespace_(), metadata.name()));
    ASSERT_EQ(found != nullptr ? found->resource_version : "", removed ? "" : metadata.resource_version());
    ASSERT_EQ(cache.FindUid(metadata.uid()), found);
  }

  const auto where = [&](auto wanted) {
    std::vector<const Object*> objects;
    for (const auto& [path, pod] : model) {
      if (wanted(pod)) objects.push_back(cache.FindUid(pod.metadata().uid()));
    }
    return objects;
  };
  const auto by_name = [](const std::vector<const Object*>& objects) {
    return Cache::Objects(objects.begin(), objects.end());
  };
  EXPECT_EQ(cache.List<core::v1::Pod>(), where([](const auto&) { return true; }));
  for (const char* home : kNamespaces)
    EXPECT_EQ(cache.List<core::v1::Pod>(home),
              where([&](const auto& pod) { return pod.metadata().namespace_() == home; }));
  EXPECT_EQ(cache.DependentsOf("x"),
            by_name(where([](const auto& pod) { return pod.metadata().owner_references(0).uid() == "x"; })));
  EXPECT_THAT(
      cache.PodsOn("node"),
      ::testing::ElementsAreArray(by_name(where([](const auto& pod) { return pod.spec().node_name() == "node"; }))));
}

}  // namespace
}  // namespace skiff::controllers
