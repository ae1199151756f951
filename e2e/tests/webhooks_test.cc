#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "e2e/tests/testing/reviewer.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Webhooks : public ::testing::Test {
 protected:
  static api::JsonObject Allow(const api::Json& /*request*/) { return {{"allowed", true}}; }
  static api::JsonObject Deny(const api::Json& /*request*/) {
    return {{"allowed", false}, {"status", {{"code", 403}, {"message", "no"}}}, {"warnings", api::JsonArray{"mind"}}};
  }

  static Reviewer::Decide Patching(std::string_view path, std::string_view value) {
    const std::string patch = fmt::format(R"([{{"op": "add", "path": "{}", "value": {}}}])", path, value);
    return [patch](const api::Json&) {
      return api::JsonObject{{"allowed", true}, {"patchType", "JSONPatch"}, {"patch", EncodeBase64(patch)}};
    };
  }

  // `kind` is Mutating or Validating, and `more` is further YAML for the webhook.
  Result<client::Response> Configure(std::string_view kind, std::string_view name, std::string_view client_config,
                                     std::string_view resource, std::string_view more = "") {
    return cluster_.Apply(fmt::format(R"({{apiVersion: admissionregistration.k8s.io/v1, kind: {}WebhookConfiguration,
        metadata: {{name: {}}}, webhooks: [{{name: hook.example.test, admissionReviewVersions: [v1], sideEffects: None,
        timeoutSeconds: 30, rules: [{{apiGroups: ['*'], apiVersions: [v1], operations: ['*'], resources: ['{}']}}],
        clientConfig: {}, {}}}]}})",
                                      kind, name, resource, client_config, more));
  }

  Result<core::v1::ConfigMap> CreateConfigMap(const std::string& name) {
    core::v1::ConfigMap map;
    map.mutable_metadata()->set_name(name);
    (*map.mutable_data())["a"] = "1";
    return cluster_.Objects<core::v1::ConfigMap>().Create(map);
  }

  harness::Cluster cluster_;
};

TEST_F(Webhooks, RunInOrderAndAgainIfALaterOneChangedTheObject) {
  const Reviewer first(Patching("/data/who", R"("first")"));
  const Reviewer once(Allow);
  const Reviewer last(Patching("/data/extra", R"("last")"));
  ASSERT_TRUE(Ok(Configure("Mutating", "c", last.ClientConfig(), "configmaps", "reinvocationPolicy: IfNeeded")));
  ASSERT_TRUE(Ok(Configure("Mutating", "b", once.ClientConfig(), "configmaps")));
  ASSERT_TRUE(Ok(Configure("Mutating", "a", first.ClientConfig(), "configmaps", "reinvocationPolicy: IfNeeded")));
  EXPECT_EQ(CreateConfigMap("m")->data_size(), 3);
  ASSERT_EQ(first.requests().size(), 2U);
  EXPECT_EQ(api::TextAt(first.requests()[1], "object.data.extra"), "last");
  EXPECT_EQ(once.requests().size(), 1U);
  EXPECT_EQ(last.requests().size(), 1U);
  EXPECT_EQ(first.connections(), 1U);
}

TEST_F(Webhooks, ComeAfterTheBuiltInPluginsWhichThenRunAgain) {
  ASSERT_TRUE(
      Ok(cluster_.Apply("{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, "
                        "default: {cpu: 1}}]}}")));
  const Reviewer injector([](const api::Json& request) {
    const bool done = api::ArrayAt(request, "object.spec.containers").size() > 1;
    return done ? Allow(request) : Patching("/spec/containers/-", R"({"name": "proxy", "image": "proxy"})")(request);
  });
  ASSERT_TRUE(Ok(Configure("Mutating", "m", injector.ClientConfig(), "pods", "reinvocationPolicy: IfNeeded")));
  ASSERT_TRUE(Ok(cluster_.Apply(
      "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}")));
  const core::v1::PodSpec spec = cluster_.pods().Get("web")->spec();
  ASSERT_EQ(spec.volumes_size(), 1);
  ASSERT_EQ(spec.containers(1).volume_mounts_size(), 1);
  EXPECT_EQ(spec.containers(1).volume_mounts(0).name(), spec.volumes(0).name());
  EXPECT_EQ(spec.containers(1).resources().limits().at("cpu").text(), "1");
  // The second call is for what the plugins did to the sidecar.
  ASSERT_EQ(injector.requests().size(), 2U);
  EXPECT_EQ(api::TextAt(injector.requests()[0], "object.spec.serviceAccountName"), "default");
}

TEST_F(Webhooks, SeeTheStatusOfANewCustomObjectBeforeItIsDropped) {
  ASSERT_TRUE(Ok(cluster_.Apply(R"({apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
      metadata: {name: hats.example.test}, spec: {group: example.test, scope: Namespaced, names: {plural: hats, kind: Hat},
      versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object,
      properties: {status: {type: object, default: {phase: New}, properties: {phase: {type: string}}}}}}}]}})")));
  const Reviewer hook(Allow);
  ASSERT_TRUE(Ok(Configure("Mutating", "m", hook.ClientConfig(), "hats")));
  client::Request create{client::Verb::kCreate, {"example.test", "v1", "hats"}, "default"};
  create.format = client::BodyFormat::kYaml;
  create.body = "{apiVersion: example.test/v1, kind: Hat, metadata: {name: h}, status: {phase: Worn}}";
  const client::Response created = cluster_.client().Do(create).value();
  EXPECT_EQ(api::TextAt(hook.requests().at(0), "object.status.phase"), "Worn");
  EXPECT_EQ(api::TextAt(api::ToJson(created.type, *created.object), "status.phase"), "New");
}

TEST_F(Webhooks, AreInForceAtOnceButNeverOverTheirOwnConfiguration) {
  const Reviewer strict(Deny);
  ASSERT_TRUE(Ok(Configure("Validating", "v", strict.ClientConfig(), "*")));
  const Error refusal = CreateConfigMap("m").error();
  EXPECT_EQ(refusal.HttpStatus(), 403);
  EXPECT_EQ(refusal.message, R"(admission webhook "hook.example.test" denied the request: no)");
  ASSERT_TRUE(Ok(Configure("Validating", "v", strict.ClientConfig(), "secrets")));
  EXPECT_TRUE(Ok(CreateConfigMap("m")));
}

TEST_F(Webhooks, SeeAndEditAScale) {
  ASSERT_TRUE(Ok(cluster_.deployments().Create(DeploymentOf("web", 1))));
  const Reviewer cap(Patching("/spec/replicas", "3"));
  ASSERT_TRUE(Ok(Configure("Mutating", "m", cap.ClientConfig(), "deployments/scale")));
  ASSERT_TRUE(Ok(SetImage(cluster_, "web", "app:2")));
  ASSERT_TRUE(Ok(cluster_.deployments().Scale("web", 9)));
  EXPECT_EQ(cluster_.deployments().Get("web")->spec().replicas(), 3);
  ASSERT_EQ(cap.requests().size(), 1U);
  const api::Json request = cap.requests()[0];
  EXPECT_EQ(api::TextAt(request, "kind.kind"), "Scale");
  EXPECT_EQ(api::TextAt(request, "subResource"), "scale");
  EXPECT_EQ(api::IntegerAt(request, "oldObject.spec.replicas"), 1);
}

TEST_F(Webhooks, AreShownTheVersionThatTheyAskFor) {
  const auto apply = [&](int most) {
    return cluster_.Apply(
        fmt::format(R"({{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: h}},
        spec: {{maxReplicas: {}, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}}}}})",
                    most));
  };
  const Reviewer hook(Patching("/spec/targetCPUUtilizationPercentage", "42"));
  ASSERT_TRUE(Ok(Configure("Mutating", "m", hook.ClientConfig(), "horizontalpodautoscalers", "matchPolicy: Exact")));
  ASSERT_TRUE(Ok(apply(3)));
  EXPECT_EQ(hook.requests().size(), 0U);
  ASSERT_TRUE(Ok(Configure("Mutating", "m", hook.ClientConfig(), "horizontalpodautoscalers")));
  const auto scaler = api::Decode<autoscaling::v2::HorizontalPodAutoscaler>(*apply(4)->object);
  EXPECT_EQ(scaler.spec().metrics(0).resource().target().average_utilization(), 42);
  EXPECT_EQ(api::TextAt(hook.requests().at(0), "requestKind.version"), "v2");
}

TEST_F(Webhooks, HeedMatchConditions) {
  const Reviewer strict(Deny);
  const auto configure = [&](std::string_view expression) {
    return Configure("Validating", "v", strict.ClientConfig(), "configmaps",
                     fmt::format("matchConditions: [{{name: c, expression: {:?}}}]", expression));
  };
  ASSERT_TRUE(Ok(configure("object.metadata.name == 'bad' && request.operation == 'CREATE' && oldObject == null")));
  EXPECT_TRUE(Ok(CreateConfigMap("good")));
  EXPECT_THAT(CreateConfigMap("bad").error().message, HasSubstr("denied"));
  EXPECT_TRUE(configure("object.").Is(Reason::kInvalid));
  ASSERT_TRUE(Ok(configure("!authorizer.requestResource.check('delete').allowed()")));
  EXPECT_TRUE(Ok(CreateConfigMap("exempt")));
  for (const char* refused : {"object.unheardOf()", "object.immutable", "request.uid == 'a'"}) {
    EXPECT_TRUE(configure(refused).Is(Reason::kInvalid)) << refused;
  }
  ASSERT_TRUE(Ok(configure("object.absent == 1")));
  EXPECT_TRUE(CreateConfigMap("other").Is(Reason::kForbidden));
}

TEST_F(Webhooks, ThatAnswerBadlyFailByTheirPolicy) {
  const Reviewer confused([](const api::Json&) { return api::JsonObject{{"allowed", true}, {"uid", "other"}}; });
  ASSERT_TRUE(Ok(Configure("Mutating", "m", confused.ClientConfig(), "configmaps")));
  EXPECT_THAT(CreateConfigMap("m").error().message, HasSubstr("expected response.uid"));
  ASSERT_TRUE(Ok(Configure("Mutating", "m", confused.ClientConfig(), "configmaps", "failurePolicy: Ignore")));
  EXPECT_TRUE(Ok(CreateConfigMap("m")));

  const Reviewer renaming(Patching("/metadata/name", R"("other")"));
  ASSERT_TRUE(Ok(Configure("Mutating", "m", renaming.ClientConfig(), "configmaps", "failurePolicy: Ignore")));
  EXPECT_THAT(CreateConfigMap("n").error().message, HasSubstr("may not change an object's name"));
}

TEST_F(Webhooks, AreReachedThroughAServiceOrElseDrawAWarning) {
  const net::KeyPair pair =
      net::IssueServerCertificate(net::TestCredentials::Get().authority, {"hook.default.svc"}).value();
  const Reviewer hook(Allow, net::TlsContext::ForServer(pair.certificate, pair.key).value());
  const std::string config =
      fmt::format("{{service: {{namespace: default, name: hook, port: {}, path: /check}}, caBundle: '{}'}}",
                  hook.port(), Reviewer::CaBundle());
  EXPECT_THAT(Configure("Validating", "v", config, "configmaps")->warnings, ElementsAre(HasSubstr("not found")));
  EXPECT_THAT(CreateConfigMap("m").error().message, HasSubstr(R"(service "hook" not found)"));
  ASSERT_TRUE(Ok(cluster_.Apply(
      "{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {type: ExternalName, externalName: localhost}}")));
  EXPECT_TRUE(Ok(CreateConfigMap("m")));
  EXPECT_EQ(hook.requests().size(), 1U);
}

TEST_F(Webhooks, ThatValidateAreCalledAllAtOnce) {
  Signal first_called;
  Signal second_called;
  const auto meeting = [](Signal& own, Signal& other) {
    return [&own, &other](const api::Json&) {
      own.Notify();
      return api::JsonObject{{"allowed", other.Wait(net::Eventually())}};
    };
  };
  const Reviewer first(meeting(first_called, second_called));
  const Reviewer second(meeting(second_called, first_called));
  ASSERT_TRUE(Ok(Configure("Validating", "a", first.ClientConfig(), "configmaps")));
  ASSERT_TRUE(Ok(Configure("Validating", "b", second.ClientConfig(), "configmaps")));
  Loop loop;  // As a request from the network would be, on a fiber.
  TaskGroup tasks;
  tasks.Spawn(loop, [&] { EXPECT_TRUE(Ok(CreateConfigMap("m"))); });
}

}  // namespace
}  // namespace skiff::e2e
