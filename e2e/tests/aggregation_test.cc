#include <atomic>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "e2e/tests/testing/https_cluster.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/workloads.h"
#include "net/http/testing/served.h"
#include "proto/apiregistration/v1/api_service.pb.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

using apiregistration::v1::APIService;

// An extension server on loopback, behind the Service "extension".
class Aggregation : public HttpsCluster {
 protected:
  static constexpr size_t kMaxStreams = 8;

  Aggregation() : HttpsCluster(kMaxStreams) {
    const net::KeyPair& authority = net::TestCredentials::Get().authority;
    const net::KeyPair own = net::IssueServerCertificate(authority, {"extension.default.svc"}).value();
    const auto trust = cluster_.Objects<core::v1::ConfigMap>("kube-system").Get("extension-apiserver-authentication");
    const std::string& front_proxy_ca = trust->data().at("requestheader-client-ca-file");
    server_.emplace(
        net::HttpServerOptions{.tls = net::TlsContext::ForServer(own.certificate, own.key, front_proxy_ca).value(),
                               .handle = [this](net::Exchange& exchange) { Answer(exchange); }});
    cluster_.Apply("{apiVersion: v1, kind: Service, metadata: {name: extension}, spec: {ports: [{port: 443}]}}")
        .value();
    cluster_
        .Apply(fmt::format(R"({{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
        metadata: {{name: extension, labels: {{kubernetes.io/service-name: extension}}}},
        ports: [{{port: {}}}], endpoints: [{{addresses: [127.0.0.1]}}]}})",
                           server_->server->port()))
        .value();
  }

  // Returns the reason of its condition.
  std::string Register(std::string_view version, std::string_view group,
                       const net::KeyPair& authority = net::TestCredentials::Get().authority) {
    cluster_
        .Apply(fmt::format(R"({{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {{name: {0}.{1}}},
        spec: {{version: {0}, group: {1}, groupPriorityMinimum: 1, versionPriority: 1, caBundle: '{2}',
                service: {{namespace: default, name: extension}}}}}})",
                           version, group, EncodeBase64(authority.certificate)))
        .value();
    return Availability(fmt::format("{}.{}", version, group));
  }

  std::string Availability(std::string name) {
    cluster_.controls().Settle(1min).value();
    const Result<APIService> registration = cluster_.Objects<APIService>().Get(std::move(name));
    return registration.ok() ? registration->status().conditions(0).reason() : "absent";
  }

  // The last version in aggregated discovery.
  api::Json Discovered() const {
    const api::Json all = JsonOf(
        Send("GET", "/apis", {{"Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}}));
    return api::ArrayAt(api::ArrayAt(all, "items").back(), "versions").back();
  }

  net::HttpRequest Last() {
    const std::lock_guard lock(mutex_);
    return last_;
  }

  void Answer(net::Exchange& exchange) {
    const net::HttpRequest& request = exchange.request();
    {
      const std::lock_guard lock(mutex_);
      last_ = request;
    }
    if (!request.peer || request.peer->common_name != "front-proxy-client" || down_)
      return exchange.Respond({.status = 401});
    if (request.path.ends_with("/moved")) return exchange.Respond({302, {{"Location", "/elsewhere"}}});
    if (!net::Parameter(request.query, "watch")) {
      return exchange.Respond({request.method == "POST" ? 201 : 200, {{"X-Own", "yes"}}, R"({
          "resources": [{"name": "hats", "kind": "Hat", "namespaced": true, "verbs": ["get"]}, {"name": "hats/brim"}],
          "metadata": {}, "items": [{"value": "45"}]})"});
    }
    Signal hung_up;
    exchange.OnHangUp([&] { hung_up.Notify(); });
    exchange.BeginStream(200, {});
    exchange.Write("first\n");
    hung_up.Wait();
    watch_ended_.Notify();
  }

  std::mutex mutex_;
  net::HttpRequest last_;
  std::atomic<bool> down_ = false;
  Signal watch_ended_;
  std::optional<net::Served> server_;
  const std::string hats_ = "/apis/example.test/v1/namespaces/default/hats";
};

TEST_F(Aggregation, SendsOnWhatIsAuthorizedInTheUsersName) {
  ASSERT_EQ(Register("v1", "example.test"), "Passed");
  const net::HttpResponse created = Send("POST", hats_ + "/h/brim/more?a=b",
                                         {{"X-Remote-User", "eve"}, {"x_remote_group", "x"}, {"Accept", "a/b"}}, "hat");
  EXPECT_EQ(created.status, 201);
  EXPECT_EQ(net::Header(created.headers, "X-Own"), "yes");
  EXPECT_EQ(Last().target + ' ' + Last().body, hats_ + "/h/brim/more?a=b hat");
  net::Fields headers = Last().headers;
  std::erase_if(headers, [](const auto& header) { return Lower(header.first).find("remote") == std::string::npos; });
  EXPECT_THAT(headers, ElementsAre(Pair("X-Remote-User", "admin"), Pair("X-Remote-Group", "system:masters"),
                                   Pair("X-Remote-Group", "system:authenticated")));
  EXPECT_EQ(net::Header(Last().headers, "Authorization"), "");

  const net::Fields guest{{"Impersonate-User", "guest"}};
  EXPECT_EQ(Send("GET", hats_, guest).status, 403);
  EXPECT_EQ(Send("GET", hats_ + "/h/brim/more", guest).status, 403);
  EXPECT_EQ(Send("GET", "/apis/example.test/v1", guest).status, 200);
  EXPECT_EQ(net::Header(Last().headers, "X-Remote-User"), "guest");
  EXPECT_EQ(net::Header(Last().headers, "Impersonate-User"), "");
  EXPECT_EQ(Send("GET", hats_ + "/../../other/hats").status, 400);
  EXPECT_EQ(Send("GET", hats_ + "/moved").status, 502);
  EXPECT_EQ(Send("GET", "/apis/example.test/v2/hats").status, 404);

  const auto watch = http_.Open({.target = hats_ + "?watch=1"}, Patience()).value();
  EXPECT_EQ(watch->ReadLine(Patience()).value(), "first");
  watch->Cancel();
  EXPECT_TRUE(watch_ended_.Wait(Patience()));
}

TEST_F(Aggregation, RequestsThatHangThereAreLimitedAndTakeNoSeatsFromOwnKinds) {
  ASSERT_EQ(Register("v1", "example.test"), "Passed");
  std::vector<std::unique_ptr<net::HttpReply>> hanging;
  while (hanging.size() < kMaxStreams)
    hanging.push_back(http_.Open({.target = hats_ + "?watch=1"}, Patience()).value());
  EXPECT_EQ(hanging.back()->status(), 200);
  EXPECT_EQ(Send("GET", hats_).status, 429);
  EXPECT_EQ(Send("GET", "/api/v1/pods").status, 200);
}

TEST_F(Aggregation, FollowsWhetherTheServerAnswers) {
  EXPECT_EQ(Register("v1", "example.test", net::CreateAuthority("another").value()), "FailedDiscoveryCheck");
  EXPECT_EQ(Register("v1", "example.test"), "Passed");
  const api::Json version = Discovered();
  EXPECT_EQ(Each(version, "resources", "responseKind.kind"), "Hat");
  EXPECT_EQ(Each(api::ArrayAt(version, "resources")[0], "subresources", "subresource"), "brim");
  EXPECT_EQ(api::TextAt(JsonOf(Send("GET", "/apis/example.test")), "preferredVersion.version"), "v1");

  down_ = true;
  cluster_.controls().Advance(30s).value();
  EXPECT_EQ(Availability("v1.example.test"), "FailedDiscoveryCheck");
  EXPECT_EQ(Send("GET", hats_).status, 503);
  EXPECT_EQ(api::TextAt(Discovered(), "freshness"), "Stale");
  down_ = false;
  cluster_.controls().Advance(1s).value();
  EXPECT_EQ(Send("GET", hats_).status, 200);
  server_.reset();
  EXPECT_EQ(Send("GET", hats_).status, 503);
}

TEST_F(Aggregation, GivesTheAutoscalerCustomAndExternalMetrics) {
  cluster_.deployments().Create(DeploymentOf("web", 2)).value();
  const auto scale_by = [&](std::string_view metric) {
    cluster_
        .Apply(fmt::format(R"({{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}},
        spec: {{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}, maxReplicas: 9, metrics: [{}]}}}})",
                           metric))
        .value();
    cluster_.controls().Settle(1min).value();
    return cluster_.Objects<autoscaling::v2::HorizontalPodAutoscaler>().Get("web")->status();
  };
  EXPECT_THAT(scale_by("{type: Pods, pods: {metric: {name: m}, target: {type: AverageValue, averageValue: 1}}}")
                  .conditions(1)
                  .message(),
              HasSubstr("no custom metrics API"));

  Register("v1beta1", "external.metrics.k8s.io");
  Register("v1beta2", "custom.metrics.k8s.io");
  EXPECT_EQ(scale_by("{type: External, external: {metric: {name: queue, selector: {matchLabels: {a: b}}}, "
                     "target: {type: AverageValue, averageValue: 15}}}")
                .desired_replicas(),
            3);
  EXPECT_EQ(Last().target, "/apis/external.metrics.k8s.io/v1beta1/namespaces/default/queue?labelSelector=a%3Db");
  EXPECT_EQ(scale_by("{type: Object, object: {metric: {name: hits, selector: {matchLabels: {a: b}}}, describedObject: "
                     "{apiVersion: apps/v1, kind: Deployment, name: web}, target: {type: Value, value: 30}}}")
                .desired_replicas(),
            5);
  EXPECT_EQ(
      Last().target,
      "/apis/custom.metrics.k8s.io/v1beta2/namespaces/default/deployments.apps/web/hits?metricLabelSelector=a%3Db");
}

TEST_F(Aggregation, KeepsAnApiServiceForEachOfItsOwnApis) {
  EXPECT_EQ(Availability("v1.apps"), "Local");
  cluster_
      .Apply(R"({apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: caps.own.test},
      spec: {group: own.test, scope: Cluster, names: {plural: caps, kind: Cap}, versions: [
          {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}})")
      .value();
  EXPECT_EQ(Availability("v1.own.test"), "Local");
  EXPECT_EQ(Send("DELETE", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/caps.own.test").status, 200);
  EXPECT_EQ(Availability("v1.own.test"), "absent");
}

}  // namespace
}  // namespace skiff::e2e
