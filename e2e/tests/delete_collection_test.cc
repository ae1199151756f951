#include <gmock/gmock.h>

#include "api/object.h"
#include "e2e/tests/testing/https_cluster.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

class DeleteCollectionTest : public HttpsCluster {
 protected:
  static inline const std::string kSecrets = "/api/v1/namespaces/default/secrets";

  DeleteCollectionTest() {
    Add("name: a, labels: {tier: web}");
    Add("name: b, labels: {tier: web}", "x/y");
    Add("name: c, labels: {tier: db}");
  }

  // Returns the new Secret's UID.
  std::string Add(std::string_view metadata, std::string_view type = "Opaque") {
    const std::string manifest =
        fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{{}}}, type: {}}}", metadata, type);
    return std::string(api::MetaView(*cluster_.Apply(manifest).value().object).uid());
  }

  // The names in the reply, or else its status.
  std::string Names(const std::string& method, const std::string& target, net::Fields headers = {},
                    std::string body = "") const {
    const net::HttpResponse response = Send(method, target, std::move(headers), std::move(body));
    return response.status == 200 ? Each(JsonOf(response), "items", "metadata.name") : std::to_string(response.status);
  }

  std::string Left() const { return Names("GET", kSecrets); }

  // Deletes a Secret that owns the Secret "child", which is not selected.
  void DeleteOwner(const std::string& options) {
    const std::string uid = Add("name: owner");
    Add("name: child, ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, blockOwnerDeletion: true, uid: " +
        uid + "}]");
    EXPECT_EQ(Names("DELETE", kSecrets + "?fieldSelector=metadata.name%3Downer", {}, options), "owner");
  }

  const client::Typed<core::v1::Secret> secrets_ = cluster_.Objects<core::v1::Secret>();
};

TEST_F(DeleteCollectionTest, AnswersWithTheListOfWhatItRemoved) {
  const api::Json before = JsonOf(Send("GET", kSecrets));
  const api::Json removed = JsonOf(Send("DELETE", kSecrets));
  EXPECT_EQ(api::TextAt(removed, "kind"), "SecretList");
  EXPECT_EQ(Each(removed, "items", "metadata.name"), "a b c");
  EXPECT_EQ(removed.at("items"), before.at("items"));
  EXPECT_EQ(Left(), "");
  EXPECT_EQ(Names("DELETE", kSecrets), "");
}

TEST_F(DeleteCollectionTest, RemovesOnlyWhatBothSelectorsMatch) {
  EXPECT_EQ(Names("DELETE", kSecrets + "?labelSelector=tier%3Dweb&fieldSelector=type%3DOpaque"), "a");
  EXPECT_EQ(Names("DELETE", kSecrets + "?labelSelector=tier!%3Dweb"), "c");
  EXPECT_EQ(Left(), "b");
}

TEST_F(DeleteCollectionTest, AMistakeRemovesNothing) {
  EXPECT_EQ(Names("DELETE", kSecrets + "?labelSelector=tier+in"), "400");
  EXPECT_EQ(Names("DELETE", kSecrets + "?fieldSelector=colour%3Dred"), "400");
  EXPECT_EQ(Names("DELETE", kSecrets + "?propagationPolicy=Sideways"), "422");
  EXPECT_EQ(Left(), "a b c");
}

TEST_F(DeleteCollectionTest, ADryRunRemovesNothing) {
  EXPECT_EQ(Names("DELETE", kSecrets + "?dryRun=All"), "a b c");
  EXPECT_EQ(Names("DELETE", kSecrets, {}, R"({"dryRun":["All"]})"), "a b c");
  EXPECT_EQ(Left(), "a b c");
}

TEST_F(DeleteCollectionTest, AFinalizerKeepsItsObjectUntilItIsRemoved) {
  Add("name: held, finalizers: [example.com/hold]");
  EXPECT_EQ(Names("DELETE", kSecrets), "a b c held");
  EXPECT_EQ(Left(), "held");
  EXPECT_TRUE(secrets_.Get("held").value().metadata().has_deletion_timestamp());
  secrets_.Patch("held", R"({"metadata":{"finalizers":null}})", client::BodyFormat::kMergePatch).value();
  EXPECT_EQ(Left(), "");
}

TEST_F(DeleteCollectionTest, ByDefaultDependentsGoAfterTheirOwner) {
  DeleteOwner("");
  EXPECT_EQ(Left(), "a b c child");
  cluster_.controls().Settle().value();
  EXPECT_EQ(Left(), "a b c");
}

TEST_F(DeleteCollectionTest, InTheForegroundTheOwnerWaitsForItsDependents) {
  DeleteOwner(R"({"propagationPolicy":"Foreground"})");
  EXPECT_THAT(secrets_.Get("owner").value().metadata().finalizers(), ::testing::ElementsAre("foregroundDeletion"));
  cluster_.controls().Settle().value();
  EXPECT_EQ(Left(), "a b c");
}

TEST_F(DeleteCollectionTest, OrphanedDependentsStay) {
  DeleteOwner(R"({"propagationPolicy":"Orphan"})");
  cluster_.controls().Settle().value();
  EXPECT_EQ(Left(), "a b c child");
  EXPECT_EQ(secrets_.Get("child").value().metadata().owner_references_size(), 0);
}

TEST_F(DeleteCollectionTest, StaysWithinOneNamespace) {
  cluster_.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: default-2}}").value();
  Add("name: a, namespace: default-2");
  EXPECT_GE(Send("DELETE", "/api/v1/secrets").status, 400);
  EXPECT_EQ(Names("DELETE", kSecrets), "a b c");
  EXPECT_EQ(Names("DELETE", "/api/v1/namespaces"), "405");
  EXPECT_EQ(Names("GET", "/api/v1/namespaces/default-2/secrets"), "a");
}

TEST_F(DeleteCollectionTest, WorksOnAClusterWideKind) {
  for (const char* metadata : {"name: kept", "name: old, labels: {old: ''}"}) {
    cluster_.Apply(fmt::format("{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{{}}}}}", metadata))
        .value();
  }
  const std::string classes = "/apis/scheduling.k8s.io/v1/priorityclasses";
  EXPECT_EQ(Names("DELETE", classes + "?labelSelector=old"), "old");
  EXPECT_EQ(Send("GET", classes + "/old").status, 404);
  EXPECT_EQ(Send("GET", classes + "/kept").status, 200);
}

TEST_F(DeleteCollectionTest, NeedsItsOwnVerbAndNoOther) {
  const auto grant = [&](std::string_view rule) {
    const std::string head = "{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: ada}, ";
    cluster_.Apply(fmt::format("{}kind: Role, rules: [{{apiGroups: [''], resources: [secrets], {}}}]}}", head, rule))
        .value();
    cluster_.Apply(head + "kind: RoleBinding, roleRef: {kind: Role, name: ada}, subjects: [{kind: User, name: ada}]}")
        .value();
  };
  const net::Fields ada{{"Impersonate-User", "ada"}};
  grant("verbs: [list, delete]");
  EXPECT_EQ(Names("DELETE", kSecrets, ada), "403");
  grant("verbs: [deletecollection], resourceNames: [a]");
  EXPECT_EQ(Names("DELETE", kSecrets, ada), "403");
  grant("verbs: [deletecollection]");
  EXPECT_EQ(Names("DELETE", "/api/v1/namespaces/kube-system/secrets", ada), "403");
  EXPECT_EQ(Names("DELETE", kSecrets, ada), "a b c");
}

TEST_F(DeleteCollectionTest, RemovesMoreThanOneBatchThroughTheClientInterface) {
  for (int i = 0; i < 150; ++i) Add(fmt::format("name: many-{}, labels: {{tier: many}}", i));
  client::Request request = secrets_.About(client::Verb::kDeleteCollection);
  request.list.label_selector = "tier=many";
  const client::Response removed = cluster_.client().Do(request).value();
  EXPECT_EQ(removed.items.size(), 150U);
  const client::Response left = cluster_.client().Do(secrets_.About(client::Verb::kList)).value();
  EXPECT_EQ(left.items.size(), 3U);
  EXPECT_EQ(removed.revision, left.revision);
}

}  // namespace
}  // namespace skiff::e2e
