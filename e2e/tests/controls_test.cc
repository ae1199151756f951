#include <gmock/gmock.h>

#include "api/object.h"
#include "base/text.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class ControlsTest : public ::testing::Test {
 protected:
  static v1::Fault FaultOf(const std::string& verb, const std::string& effect, int times) {
    v1::Fault fault;
    fault.set_verb(verb);
    fault.set_resource("configmaps");
    fault.set_effect(effect);
    fault.set_times(times);
    return fault;
  }

  Result<core::v1::ConfigMap> CreateConfigMap(const std::string& name) {
    core::v1::ConfigMap map;
    map.mutable_metadata()->set_name(name);
    return config_maps_.Create(map);
  }

  std::unique_ptr<client::Watch> WatchConfigMapsFromNow() {
    client::Request request = config_maps_.About(client::Verb::kWatch);
    request.list.resource_version =
        std::to_string(cluster_.client().Do(config_maps_.About(client::Verb::kList))->revision);
    return cluster_.client().OpenWatch(request).value();
  }

  harness::Cluster cluster_;
  client::Controls& controls_ = cluster_.controls();
  const client::Typed<core::v1::ConfigMap> config_maps_ = cluster_.Objects<core::v1::ConfigMap>();
};

TEST_F(ControlsTest, TheSameSeedGivesTheSameHistoryAndAnotherSeedAnother) {
  const auto history_with = [](uint64_t seed) {
    harness::Cluster cluster(harness::Deterministic(seed));
    cluster.deployments().Create(DeploymentOf("web", 5)).value();
    cluster.deployments().Create(DeploymentOf("db", 3)).value();
    cluster.controls().Settle().value();
    SetImage(cluster, "web", "app:2-crash-loop").value();
    cluster.deployments().Delete("db").value();
    cluster.controls().Advance(15min).value();
    v1::HistoryRequest everything;
    everything.set_objects(true);
    return cluster.controls().History(everything)->SerializeAsString();
  };
  const std::string first = history_with(7);
  for (int run = 0; run < 3; ++run) EXPECT_TRUE(history_with(7) == first);
  EXPECT_FALSE(history_with(8) == first);
}

TEST_F(ControlsTest, AdvanceMovesTheClockExactlyAndStampsObjects) {
  const Time start = cluster_.clock().Now();
  ASSERT_TRUE(Ok(controls_.Advance(90min)));
  EXPECT_EQ(api::TimeOf(CreateConfigMap("a")->metadata().creation_timestamp()), start + 90min);
  EXPECT_TRUE(controls_.Advance(-1s).Is(Reason::kBadRequest));
}

TEST_F(ControlsTest, APausedControllerActsOneStepAtATime) {
  ASSERT_TRUE(Ok(controls_.Pause("deployment")));
  cluster_.deployments().Create(DeploymentOf("web", 2)).value();
  ASSERT_TRUE(Ok(controls_.Settle()));
  EXPECT_TRUE(cluster_.replica_sets().List()->empty());
  const v1::StepResult step = controls_.Step("deployment").value();
  ASSERT_FALSE(step.actions().empty());
  EXPECT_EQ(step.actions(0).resource(), "replicasets");
  EXPECT_EQ(cluster_.replica_sets().List()->size(), 1U);
  EXPECT_THAT(controls_.Pause("nobody").error().message, HasSubstr("replicaset"));
}

TEST_F(ControlsTest, ARestoreReplacesAnObjectWhoseNameWasReused) {
  const std::string uid = CreateConfigMap("a")->metadata().uid();
  ASSERT_TRUE(Ok(controls_.SaveSnapshot("before")));
  config_maps_.Delete("a").value();
  CreateConfigMap("a").value();
  CreateConfigMap("b").value();
  const std::unique_ptr<client::Watch> watch = WatchConfigMapsFromNow();
  ASSERT_TRUE(Ok(controls_.RestoreSnapshot("before")));

  std::vector<std::string> seen;
  for (const client::WatchEvent& event : watch->Next({}).value()) {
    seen.push_back(fmt::format("{} {}", client::EventTypeName(event.type), api::MetaView(*event.object).name()));
  }
  EXPECT_THAT(seen, ::testing::ElementsAre("DELETED b", "DELETED a", "ADDED a"));
  EXPECT_EQ(config_maps_.Get("a")->metadata().uid(), uid);
  EXPECT_THAT(controls_.RestoreSnapshot("after").error().message, HasSubstr("the snapshots are before"));
}

TEST_F(ControlsTest, AnErrorWritesNothingAndALostReplyWrites) {
  controls_.AddFault(FaultOf("create", "error", 1)).value();
  controls_.AddFault(FaultOf("create", "lost-reply", 1)).value();
  EXPECT_TRUE(CreateConfigMap("a").Is(Reason::kInternalError));
  EXPECT_TRUE(CreateConfigMap("a").Is(Reason::kTimeout));
  EXPECT_TRUE(CreateConfigMap("a").Is(Reason::kAlreadyExists));
  EXPECT_THAT(controls_.AddFault(FaultOf("create", "explode", 1)).error().message, HasSubstr("lost-reply"));
}

TEST_F(ControlsTest, EndWatchStrikesAnOpenWatchAndThenTheNext) {
  const std::unique_ptr<client::Watch> open = WatchConfigMapsFromNow();
  controls_.AddFault(FaultOf("watch", "end-watch", 2)).value();
  EXPECT_TRUE(open->Next({}).Is(Reason::kServiceUnavailable));
  EXPECT_TRUE(WatchConfigMapsFromNow()->Next({}).Is(Reason::kServiceUnavailable));
  EXPECT_TRUE(Ok(WatchConfigMapsFromNow()->Next({})));
}

TEST_F(ControlsTest, TheHistoryShowsWhatChangedButNeverASecret) {
  const auto apply = [&](std::string_view kind, std::string_view field, std::string_view value) {
    cluster_
        .Apply(fmt::format("{{apiVersion: v1, kind: {}, metadata: {{name: a}}, {}: {{key: {}}}}}", kind, field, value))
        .value();
  };
  for (const std::string_view value : {"first", "second"}) apply("ConfigMap", "data", value);
  for (const std::string_view value : {"hunter2", "hunter3"}) apply("Secret", "stringData", value);
  v1::HistoryRequest request;
  request.set_namespace_("default");
  request.set_objects(true);
  const std::string history = controls_.History(request)->DebugString();
  EXPECT_THAT(history, HasSubstr("second"));
  EXPECT_THAT(history, HasSubstr("withheld"));
  EXPECT_THAT(history, ::testing::Not(HasSubstr("hunter")));
  EXPECT_THAT(history, ::testing::Not(HasSubstr(EncodeBase64("hunter"))));
}

}  // namespace
}  // namespace skiff::e2e
