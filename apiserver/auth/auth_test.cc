#include <gmock/gmock.h>

#include "apiserver/auth/auth.h"
#include "apiserver/auth/jwt.h"
#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class AccessControl : public ServedKinds {
 protected:
  static std::string Rbac(std::string_view rest) { return fmt::format("rbac.authorization.k8s.io/v1 {}", rest); }

  Result<api::Json> CreateRole(const std::string& name, const std::string& rules) {
    return Create(Rbac("roles"), "{metadata: {name: " + name + "}, rules: [" + rules + "]}");
  }

  Result<api::Json> Bind(const std::string& kind, const std::string& role,
                         const std::string& subject = "kind: User, name: ada") {
    return Create(Rbac("rolebindings"), "{metadata: {generateName: b}, roleRef: {kind: " + kind + ", name: " + role +
                                            "}, subjects: [{" + subject + "}]}");
  }

  void BecomeAda() { user_ = {"ada", {"system:authenticated"}}; }

  void BecomeAdaWith(const std::string& rules) {
    CreateRole("ada", rules).value();
    Bind("Role", "ada").value();
    BecomeAda();
  }

  std::string IssueToken(const std::string& spec = "") {
    return std::string(
        api::TextAt(Create("v1 serviceaccounts default token", "spec: {" + spec + "}").value(), "status.token"));
  }

  std::string NameOfBearer(const std::string& token) {
    return authenticator_->Authenticate("Bearer " + token, std::nullopt).value_or({"nobody"}).name;
  }

  Result<client::Identity> Impersonating(client::Identity wanted) {
    Call call{user_, {.impersonate = std::move(wanted)}};
    SKIFF_TRY(registry_.Authorize(call, "get", "/api"));
    return call.user;
  }
};

TEST_F(AccessControl, KnowsClientsByTokenOrCertificate) {
  EXPECT_EQ(NameOfBearer("admin-token"), "admin");
  for (const char* wrong : {"", "admin-toke", "admin-token2", "a.b.c", ".."}) EXPECT_EQ(NameOfBearer(wrong), "nobody");
  EXPECT_TRUE(authenticator_->Authenticate("Basic admin-token", std::nullopt).Is(Reason::kUnauthorized));
  const client::Identity certified = authenticator_->Authenticate("", net::PeerIdentity{"ada", {"staff"}}).value();
  EXPECT_EQ(certified.name, "ada");
  EXPECT_THAT(certified.groups, ElementsAre("staff", "system:authenticated"));
}

TEST_F(AccessControl, ARuleHoldsForItsVerbsNamesSubresourcesAndNamespace) {
  BecomeAdaWith(
      "{verbs: [get], apiGroups: [''], resources: [configmaps], resourceNames: [a]}, {verbs: ['*'], apiGroups: ['*'], "
      "resources: ['*/scale']}");
  EXPECT_EQ(Verdict(Get("v1 configmaps a")), "NotFound");
  EXPECT_EQ(Verdict(Get("apps/v1 deployments a scale")), "NotFound");
  EXPECT_EQ(Verdict(Get("apps/v1 deployments a")), "Forbidden");
  EXPECT_EQ(Verdict(Delete("v1 configmaps a")), "Forbidden");
  EXPECT_EQ(Verdict(Send(client::Verb::kList, "v1 configmaps")), "Forbidden");
  EXPECT_EQ(
      At(Get("v1 configmaps b"), ""),
      R"(configmaps "b" is forbidden: User "ada" cannot get resource "configmaps" in API group "" in the namespace "default")");
  namespace_ = "kube-system";
  EXPECT_EQ(Verdict(Get("v1 configmaps a")), "Forbidden");
}

TEST_F(AccessControl, ABindingInANamespaceReachesNothingClusterWide) {
  Bind("ClusterRole", "cluster-admin").value();
  BecomeAda();
  EXPECT_EQ(Verdict(Get("v1 secrets a")), "NotFound");
  EXPECT_EQ(Verdict(Get("v1 nodes a")), "Forbidden");
  Call call{user_};
  EXPECT_TRUE(registry_.Authorize(call, "get", "/apis/apps").ok());
  EXPECT_TRUE(registry_.Authorize(call, "post", "/skiff/v1/settle").Is(Reason::kForbidden));
}

TEST_F(AccessControl, ARevocationHoldsOnceItsWriteReturns) {
  BecomeAdaWith("{verbs: [get, delete], apiGroups: ['*'], resources: ['*']}");
  EXPECT_EQ(Verdict(Delete(Rbac("roles ada"))), "ok");
  EXPECT_EQ(Verdict(Get("v1 pods a")), "Forbidden");
}

TEST_F(AccessControl, NobodyGrantsWhatTheyLack) {
  BecomeAdaWith(
      "{verbs: [create], apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings]}, "
      "{verbs: [bind], apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [view]}, "
      "{verbs: [get], apiGroups: [''], resources: [pods]}, {verbs: [get], apiGroups: [''], resources: [secrets], "
      "resourceNames: [a]}");
  const auto granting = [&](const std::string& name, const std::string& rule) {
    return Verdict(CreateRole(name, "{apiGroups: [''], " + rule + "}"));
  };
  EXPECT_EQ(granting("a", "verbs: [get], resources: [pods, secrets], resourceNames: [a]"), "ok");
  EXPECT_EQ(granting("b", "verbs: [get], resources: [secrets]"), "Forbidden");
  EXPECT_EQ(granting("b", "verbs: ['*'], resources: [pods]"), "Forbidden");
  EXPECT_EQ(granting("b", "verbs: [get], resources: [pods/log]"), "Forbidden");
  EXPECT_EQ(granting("b", "verbs: [get], resources: ['*']"), "Forbidden");
  EXPECT_EQ(Verdict(Bind("Role", "a")), "ok");
  EXPECT_EQ(Verdict(Bind("Role", "absent")), "NotFound");
  EXPECT_EQ(Verdict(Bind("ClusterRole", "edit")), "Forbidden");
  EXPECT_EQ(Verdict(Bind("ClusterRole", "view")), "ok");
}

TEST_F(AccessControl, TheRightToEscalateLiftsTheCheck) {
  BecomeAdaWith("{verbs: [create, escalate], apiGroups: [rbac.authorization.k8s.io], resources: [roles]}");
  EXPECT_EQ(Verdict(CreateRole("all", "{verbs: ['*'], apiGroups: ['*'], resources: ['*']}")), "ok");
}

TEST_F(AccessControl, ALabelAddsARoleToViewEditAndAdmin) {
  Bind("ClusterRole", "admin").value();
  Create(Rbac("clusterroles"),
         "{metadata: {name: extra, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}, "
         "rules: [{verbs: [get], apiGroups: [resource.k8s.io], resources: [widgets]}]}")
      .value();
  const auto allowed = [&] {
    return At(Create("authorization.k8s.io/v1 subjectaccessreviews",
                     "spec: {user: ada, resourceAttributes: {verb: get, group: resource.k8s.io, "
                     "resource: widgets, namespace: default}}"),
              "status.allowed");
  };
  EXPECT_EQ(allowed(), "true");
  EXPECT_THAT(At(Get(Rbac("clusterroles admin")), "rules"), HasSubstr("widgets"));
  Delete(Rbac("clusterroles extra")).value();
  EXPECT_EQ(allowed(), "false");
  EXPECT_THAT(At(Get(Rbac("clusterroles admin")), "rules"), ::testing::Not(HasSubstr("widgets")));
}

TEST_F(AccessControl, TheDefaultRolesAreValid) {
  for (const auto& [resource, object] : DefaultAccessObjects()) {
    const std::string path = Rbac(fmt::format("{} {}", resource->id.name, api::MetaView(object).name()));
    EXPECT_EQ(Verdict(Update(path, api::ToJsonText(resource->type, object))), "ok") << path;
  }
}

TEST_F(AccessControl, ImpersonationNeedsARightToEachPart) {
  Bind("ClusterRole", "edit").value();
  BecomeAda();
  const std::string robot = "system:serviceaccount:default:robot";
  EXPECT_THAT(Impersonating({robot}).value().groups,
              ElementsAre("system:serviceaccounts", "system:serviceaccounts:default", "system:authenticated"));
  EXPECT_TRUE(Impersonating({"admin"}).Is(Reason::kForbidden));
  EXPECT_TRUE(Impersonating({"system:serviceaccount:kube-system:robot"}).Is(Reason::kForbidden));
  EXPECT_TRUE(Impersonating({robot, {"system:masters"}}).Is(Reason::kForbidden));
  EXPECT_TRUE(Impersonating({robot, {}, "uid"}).Is(Reason::kForbidden));
  EXPECT_TRUE(Impersonating({robot, {}, "", {{"scope", "all"}}}).Is(Reason::kForbidden));
}

TEST_F(AccessControl, ATokenExpiresByTheClusterClock) {
  const std::string token = IssueToken("expirationSeconds: 600");
  clock_.AdvanceTo(clock_.Now() + 599s);
  EXPECT_EQ(NameOfBearer(token), "system:serviceaccount:default:default");
  clock_.AdvanceTo(clock_.Now() + 1s);
  EXPECT_EQ(NameOfBearer(token), "nobody");
  EXPECT_EQ(Verdict(Create("v1 serviceaccounts default token", "spec: {expirationSeconds: 599}")),
            "spec.expirationSeconds=Invalid");
}

TEST_F(AccessControl, ATokenDiesWithItsObjectAndItsAccount) {
  Create("v1 secrets", "metadata: {name: a}").value();
  const std::string bound = IssueToken("boundObjectRef: {kind: Secret, name: a}");
  const std::string plain = IssueToken();
  EXPECT_NE(NameOfBearer(bound), "nobody");
  Delete("v1 secrets a").value();
  EXPECT_EQ(NameOfBearer(bound), "nobody");
  EXPECT_NE(NameOfBearer(plain), "nobody");
  Delete("v1 serviceaccounts default").value();
  EXPECT_EQ(Verdict(Get("v1 serviceaccounts default")), "ok") << "a new account takes its place";
  EXPECT_EQ(NameOfBearer(plain), "nobody");
}

TEST_F(AccessControl, ATokenIsVoidIfAlteredOrSignedWithAnotherKey) {
  const std::string token = IssueToken();
  for (size_t at = 0; at < token.size(); ++at) {
    std::string altered = token;
    altered[at] = altered[at] == 'A' ? 'B' : 'A';
    EXPECT_EQ(NameOfBearer(altered), "nobody") << at;
  }
  const api::Json claims = VerifyJwt(token, "signing-key").value();
  EXPECT_EQ(NameOfBearer(SignJwt(claims, "another-key")), "nobody");
}

TEST_F(AccessControl, ATokenForAnotherAudienceIsOnlyGoodThere) {
  const std::string token = IssueToken("audiences: [vault]");
  EXPECT_EQ(NameOfBearer(token), "nobody");
  const auto review =
      Create("authentication.k8s.io/v1 tokenreviews", "spec: {audiences: [other, vault], token: " + token + "}");
  EXPECT_EQ(At(review, "status.audiences"), R"(["vault"])");
  EXPECT_EQ(At(review, "status.user.username"), R"("system:serviceaccount:default:default")");
}

TEST_F(AccessControl, AnyoneCanAskAboutThemselvesAndNobodyElse) {
  BecomeAdaWith("{verbs: [list], apiGroups: [''], resources: [pods]}");
  const auto may = [&](const std::string& verb) {
    return At(Create("authorization.k8s.io/v1 selfsubjectaccessreviews",
                     "spec: {resourceAttributes: {resource: pods, namespace: default, verb: " + verb + "}}"),
              "status.allowed");
  };
  EXPECT_EQ(may("list"), "true");
  EXPECT_EQ(may("delete"), "false");
  EXPECT_THAT(At(Create("authorization.k8s.io/v1 selfsubjectrulesreviews", "spec: {namespace: default}"),
                 "status.resourceRules"),
              HasSubstr(R"({"apiGroups":[""],"resources":["pods"],"verbs":["list"]})"));
  EXPECT_EQ(At(Create("authentication.k8s.io/v1 selfsubjectreviews", "{}"), "status.userInfo.username"), R"("ada")");
  EXPECT_EQ(Verdict(Create("authorization.k8s.io/v1 subjectaccessreviews", "spec: {user: admin}")), "Forbidden");
}

TEST_F(AccessControl, ANewNamespaceHasItsDefaultAccount) {
  Create("v1 namespaces", "metadata: {name: fresh}").value();
  namespace_ = "fresh";
  EXPECT_EQ(Verdict(Get("v1 serviceaccounts default")), "ok");
}

}  // namespace
}  // namespace skiff::apiserver
