#include <gmock/gmock.h>

#include "api/object.h"
#include "base/text.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

class RegistryTest : public ::testing::Test {
 protected:
  core::v1::Secret Add(const std::string& name, const std::string& type = "Opaque", const std::string& finalizer = "") {
    core::v1::Secret secret;
    secret.mutable_metadata()->set_name(name);
    if (!finalizer.empty()) secret.mutable_metadata()->add_finalizers(finalizer);
    secret.set_type(type);
    return secrets_.Create(secret).value();
  }

  Result<core::v1::Secret> Label(const std::string& name, std::string_view tier) {
    return secrets_.Patch(name, fmt::format(R"({{"metadata":{{"labels":{{"tier":"{}"}}}}}})", tier));
  }

  harness::Cluster cluster_;
  const client::Typed<core::v1::Secret> secrets_ = cluster_.Objects<core::v1::Secret>();
};

TEST_F(RegistryTest, PagesOfEverySizeAddUpToTheListAsItWasAtTheFirst) {
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g"})
    Add(name, skiff::Contains(std::string("adg"), *name) ? "x/y" : "Opaque");
  cluster_.controls().SaveSnapshot("all").value();
  for (int limit = 1; limit <= 4; ++limit) {
    client::Request request = secrets_.About(client::Verb::kList);
    request.list = {.field_selector = "type=x/y", .limit = limit};
    std::string names;
    do {
      const client::Response page = cluster_.client().Do(request).value();
      EXPECT_LE(std::ssize(page.items), limit);
      for (const Bytes& item : page.items) names += api::MetaView(*item).name();
      if (request.list.continue_token.empty()) secrets_.Delete("g").value();
      request.list.continue_token = page.continue_token;
    } while (!request.list.continue_token.empty());
    EXPECT_EQ(names, "adg") << "limit " << limit;
    cluster_.controls().RestoreSnapshot("all").value();
  }
}

TEST_F(RegistryTest, AStaleUpdateConflictsAndOneThatChangesNothingKeepsItsVersion) {
  const core::v1::Secret first = Add("a");
  EXPECT_EQ(secrets_.Update(first)->metadata().resource_version(), first.metadata().resource_version());
  Label("a", "web").value();
  EXPECT_TRUE(secrets_.Update(first).Is(Reason::kConflict));
}

TEST_F(RegistryTest, AFinalizerKeepsADeletedObjectUntilItIsRemoved) {
  Add("a", "Opaque", "example.com/hold");
  secrets_.Delete("a").value();
  EXPECT_TRUE(secrets_.Get("a")->metadata().has_deletion_timestamp());
  EXPECT_TRUE(secrets_.Patch("a", R"({"metadata":{"finalizers":["example.com/late"]}})").Is(Reason::kInvalid));
  secrets_.Patch("a", R"({"metadata":{"finalizers":null}})").value();
  EXPECT_TRUE(secrets_.Get("a").Is(Reason::kNotFound));
}

TEST_F(RegistryTest, EnteringAndLeavingASelectorLookLikeBeingAddedAndDeleted) {
  client::Request request = secrets_.About(client::Verb::kWatch);
  request.list = {.label_selector = "tier=web", .resource_version = Add("a").metadata().resource_version()};
  const std::unique_ptr<client::Watch> watch = cluster_.client().OpenWatch(request).value();
  for (const char* tier : {"db", "web", "db", "cache"}) Label("a", tier).value();
  const std::vector<client::WatchEvent> events = watch->Next({}).value();
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].type, client::EventType::kAdded);
  EXPECT_EQ(events[1].type, client::EventType::kDeleted);
  EXPECT_EQ(api::MetaView(*events[1].object).Label("tier"), "web");
  EXPECT_EQ(api::MetaView(*events[1].object).resource_version(), std::to_string(events[1].revision));
}

TEST_F(RegistryTest, TheObjectAndItsStatusEachWriteOnlyTheirOwnHalf) {
  apps::v1::Deployment web = cluster_.deployments().Create(DeploymentOf("web", 1)).value();
  web.mutable_metadata()->clear_resource_version();
  web.mutable_spec()->set_replicas(2);
  web.mutable_status()->set_replicas(7);
  EXPECT_EQ(cluster_.deployments().Update(web)->status().replicas(), 0);
  web.mutable_spec()->set_replicas(3);
  const apps::v1::Deployment written = cluster_.deployments().UpdateStatus(web).value();
  EXPECT_EQ(written.spec().replicas(), 2);
  EXPECT_EQ(written.status().replicas(), 7);
  EXPECT_EQ(written.metadata().generation(), 2);
}

TEST_F(RegistryTest, AnAddressCannotReachIntoAnotherKey) {
  Add("a");
  EXPECT_TRUE(cluster_.Objects<core::v1::Secret>("").Get("default/a").Is(Reason::kBadRequest));
  EXPECT_TRUE(cluster_.Objects<core::v1::Secret>("default/a").List().Is(Reason::kBadRequest));
}

}  // namespace
}  // namespace skiff::e2e
