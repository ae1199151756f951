#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using ::testing::EndsWith;

class QuotaAdmission : public ServedKinds {
 protected:
  // With the status that a controller would give it.
  void Limit(std::string_view hard, std::string_view scopes = "") {
    Create("v1 resourcequotas",
           fmt::format("{{metadata: {{name: q}}, spec: {{hard: {{{}}}, scopes: [{}]}}}}", hard, scopes))
        .value();
    Update("v1 resourcequotas q status", fmt::format("{{metadata: {{name: q}}, status: {{hard: {{{}}}}}}}", hard))
        .value();
  }

  Result<api::Json> CreatePod(std::string_view name, std::string_view requests = "") {
    return Create("v1 pods", fmt::format("{{metadata: {{name: {}}}, spec: {{containers: [{{name: app, image: app, "
                                         "resources: {{requests: {{{}}}}}}}]}}}}",
                                         name, requests));
  }

  std::string Used() { return At(Get("v1 resourcequotas q"), "status.used"); }
};

TEST_F(QuotaAdmission, ChargesOnlyWhatIsStoredAndFreesItAtOnce) {
  Limit("requests.cpu: 1");
  EXPECT_THAT(At(CreatePod("a"), ""), EndsWith("failed quota: q: must specify requests.cpu for: app"));
  CreatePod("a", "cpu: 400m").value();
  EXPECT_EQ(Verdict(CreatePod("a", "cpu: 400m")), "AlreadyExists");
  dry_run_ = true;
  EXPECT_EQ(Verdict(CreatePod("b", "cpu: 600m")), "ok");
  EXPECT_THAT(
      At(CreatePod("b", "cpu: 601m"), ""),
      EndsWith("exceeded quota: q, requested: requests.cpu=601m, used: requests.cpu=400m, limited: requests.cpu=1"));
  dry_run_ = false;
  EXPECT_EQ(Used(), R"({"requests.cpu":"400m"})");
  Delete("v1 pods a").value();
  EXPECT_EQ(Verdict(CreatePod("b", "cpu: 1")), "ok");
}

TEST_F(QuotaAdmission, IsNotInForceBeforeItsStatusIs) {
  Create("v1 resourcequotas", "{metadata: {name: q}, spec: {hard: {pods: 0}}}").value();
  EXPECT_EQ(Verdict(CreatePod("a")), "ok");
}

TEST_F(QuotaAdmission, ChargesAnUpdateForItsIncreaseOnly) {
  Create("v1 services", "{metadata: {name: over}, spec: {type: NodePort, ports: [{port: 80}]}}").value();
  Limit("services.nodeports: 0");
  Create("v1 services", "{metadata: {name: inner}, spec: {ports: [{port: 80}]}}").value();
  EXPECT_EQ(Verdict(Patch("v1 services over", R"({"metadata": {"labels": {"a": "b"}}})")), "ok");
  EXPECT_EQ(Verdict(Patch("v1 services inner", R"({"spec": {"type": "NodePort"}})")), "Forbidden");
}

TEST_F(QuotaAdmission, ChargesAPodThatMovesIntoAScope) {
  Limit("pods: 0", "Terminating");
  CreatePod("a").value();
  EXPECT_EQ(Verdict(Patch("v1 pods a", R"({"spec": {"activeDeadlineSeconds": 5}})")), "Forbidden");
}

TEST_F(QuotaAdmission, IsNeverOverdrawnThroughServersThatShareAStore) {
  Limit("secrets: 50");
  Registry first(*store_, clock_, random_, {.shared_store = true});
  Registry second(*store_, clock_, random_, {.shared_store = true});
  for (Registry* server : {&first, &second}) apiserver::SetUp(*server, {"admin-token", "signing-key", "10.96.0.0/16"});
  std::atomic<int> created = 0;
  std::vector<std::jthread> clients;
  for (Registry* server : {&first, &first, &second, &second}) {
    clients.emplace_back([&created, server] {
      for (int i = 0; i < 20; ++i) {
        Call call{ApiServerIdentity(), {client::Verb::kCreate, {"", "v1", "secrets"}, "default"}};
        call.request.format = client::BodyFormat::kYaml;
        call.request.body = "{metadata: {generateName: s-}}";
        created += server->Serve(call).ok() ? 1 : 0;
      }
    });
  }
  clients.clear();
  EXPECT_EQ(created, 50);
  EXPECT_EQ(Used(), R"({"secrets":"50"})");
}

}  // namespace
}  // namespace skiff::apiserver
