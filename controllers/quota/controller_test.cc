#include "controllers/quota/controller.h"

#include "base/text.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace {

class QuotaStatus : public ::testing::Test {
 protected:
  QuotaStatus() { cache_.Learn(api::BuiltinResources()); }

  template <typename T>
  void Show(std::string_view path, std::string_view rest = "", client::EventType type = client::EventType::kModified) {
    const auto [home, name] = Cut(path, '/');
    const T object =
        FromYaml<T>(fmt::format("{{metadata: {{namespace: {}, name: {}, uid: {}, resourceVersion: '{}'}}, {}}}", home,
                                name, path, ++revision_, rest));
    cache_.Apply({type, revision_, Share(api::Encode(object)), api::ResourceOf<T>().stored_as});
  }

  // The reason for the next write, which then takes effect.
  std::string NextWrite() {
    const std::optional<WorkQueue::Item> item = queue_.Take();
    if (!item) return "idle";
    const Plan plan = controller_->Reconcile(item->key, kNoon);
    queue_.Finish(item->key, {}, kNoon);
    if (plan.stages.empty()) return NextWrite();
    auto quota = Written<core::v1::ResourceQuota>(plan);
    quota.mutable_metadata()->set_resource_version(std::to_string(++revision_));
    cache_.Apply({client::EventType::kModified, revision_, Share(api::Encode(quota)), item->key.resource->stored_as});
    return plan.stages[0][0].request.reason;
  }

  int64_t revision_ = 0;
  Cache cache_{[this](const Delta& delta) { controller_->Notice(delta); }};
  ManagerOptions options_;
  WorkQueue queue_;
  const std::unique_ptr<Controller> controller_ = MakeQuotaController({cache_, options_, queue_});
};

TEST_F(QuotaStatus, FollowsTheObjectsOfItsNamespaceAndItsOwnSpec) {
  Show<core::v1::Secret>("shop/a");
  Show<core::v1::ConfigMap>("shop/b");
  Show<core::v1::ResourceQuota>("shop/q", "spec: {hard: {secrets: 2, example.com/unknown: 1}}");
  EXPECT_EQ(NextWrite(), "its limits are new; secrets is at 1 of 2");
  Show<core::v1::Secret>("shop-2/c");
  EXPECT_EQ(NextWrite(), "idle");
  Show<core::v1::Secret>("shop/a", "", client::EventType::kDeleted);
  EXPECT_EQ(NextWrite(), "secrets is at 0 of 2");
  Show<core::v1::ResourceQuota>("shop/q", "spec: {hard: {count/configmaps: 1}}");
  EXPECT_EQ(NextWrite(), "its limits are new; count/configmaps is at 1 of 1");
}

}  // namespace
}  // namespace skiff::controllers
