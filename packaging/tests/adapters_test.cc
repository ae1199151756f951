// Programs as they were written against version 0.1.0. The recorded declarations show that such programs compile;
// these show that each sort of alias and adapter also does what it did.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/manifest.h"
#include "api/patch.h"
#include "api/rfc3339.h"
#include "api/unicode.h"
#include "apiserver/apply/apply.h"
#include "apiserver/auth/auth.h"
#include "apiserver/body.h"
#include "apiserver/kinds/builtin.h"
#include "apiserver/namespace_lifecycle.h"
#include "apiserver/rollout/rollout.h"
#include "apiserver/webhooks/webhooks.h"
#include "containers/mirror.h"
#include "containers/recorder.h"
#include "controllers/runner/lane.h"
#include "e2e/harness/cluster.h"
#include "proto/core/v1/config.pb.h"
#include "storage/memory.h"

namespace skiff {
namespace {

using ::testing::ElementsAre;

TEST(Released, TextAndItsWarnings) {
  api::Lapses lapses;
  const api::Json patch = api::ParseJson(R"({"a":1,"a":2})", &lapses).value();
  EXPECT_THAT(lapses, ElementsAre(R"(duplicate field "a")"));
  EXPECT_EQ(api::JsonText(api::ApplyMergePatch(api::JsonObject(), patch)), R"({"a":2})");
  EXPECT_THAT(api::ReadManifest("b: 1\nb: 2\n").at(0).lapses, ElementsAre(R"(duplicate field "b")"));

  std::string time;
  api::AppendRfc3339(time, *api::ParseRfc3339("2030-01-01T01:00:00.5+01:00"), true);
  EXPECT_EQ(time, "2030-01-01T00:00:00.500000Z");
  EXPECT_EQ(api::Utf8PrefixSize("é\xef\xbf!"), 2);
  EXPECT_EQ(api::RepairUtf8("a\xff"), "a\uFFFD");
}

TEST(Released, APlanWithNotes) {
  const controllers::Action action = controllers::Action().Noting({.reason = "Done"});
  const controllers::Plan plan{.notes = {controllers::Complaint("Stuck", "why")}};
  EXPECT_EQ(action.note->reason, "Done");
  EXPECT_EQ(plan.notes.at(0).type, controllers::Note::Type::kWarning);
  EXPECT_THAT(controllers::Roster(),
              ::testing::Contains(::testing::Field(&controllers::RosterEntry::name, "deployment")));
}

TEST(Released, ARegistryPutTogetherByHand) {
  const auto store = storage::Store::Open(storage::MemoryBackend(), {.stamp = api::WithResourceVersion}).value();
  const storage::Change change = store->Write({.key = "other/a", .value = "", .note = Share("why")}).value();
  EXPECT_EQ(*change.note, "why");

  Clock clock;
  Random random(1);
  apiserver::Registry registry(*store, clock, random, {});
  apiserver::Kinds kinds;
  for (const api::Resource& resource : api::BuiltinResources())
    kinds.push_back(std::make_shared<apiserver::Kind>(resource, apiserver::StrategyFor(resource, {})));
  registry.catalog().SetBuiltin(kinds);
  apiserver::InstallNamespaceLifecycle(registry);
  const auto authenticator = apiserver::InstallAuth(registry, {.admin_token = "secret"});
  apiserver::InstallRollouts(registry);
  apiserver::InstallApplyAids(registry);
  apiserver::InstallWebhooks(registry);

  apiserver::Call call{authenticator->Authenticate("Bearer secret", std::nullopt).value(),
                       {client::Verb::kCreate, api::ResourceOf<core::v1::ConfigMap>().id, "missing"}};
  call.request.format = client::BodyFormat::kJson;
  call.request.body = R"({"metadata":{"name":"a"}})";
  EXPECT_EQ(api::MetaView(apiserver::ReadBody(call, api::TypeOf<core::v1::ConfigMap>()).value()).name(), "a");
  EXPECT_EQ(registry.Serve(call).error().message, R"(namespaces "missing" not found)");
}

TEST(Released, AMirrorSeesWhatARecorderCounts) {
  harness::Cluster cluster;
  core::v1::ConfigMap subject;
  subject.mutable_metadata()->set_name("a");
  subject = cluster.Objects<core::v1::ConfigMap>().Create(subject).value();

  std::vector<std::string> counted_twice;
  Loop().Spawn([&] {
    Signal changed;
    containers::Mirror<core::v1::Event> mirror(cluster.client(), [&] { changed.Notify(); });
    containers::Recorder recorder(cluster.client(), cluster.clock());
    TaskGroup fibers;
    fibers.Spawn(*Loop::Current(), [&] { mirror.Run(); });
    fibers.Spawn(*Loop::Current(), [&] { recorder.Run(); });
    recorder.Warning(subject, "Failed", "again");
    recorder.Warning(subject, "Failed", "again");
    while (counted_twice.empty() && changed.Wait(After(std::chrono::seconds(30)))) {
      for (const auto& [key, event] : mirror.objects()) {
        if (event->count() == 2) counted_twice.push_back(event->reason());
      }
    }
    recorder.Stop();
    mirror.Stop();
  });
  EXPECT_THAT(counted_twice, ElementsAre("Failed"));
}

}  // namespace
}  // namespace skiff
