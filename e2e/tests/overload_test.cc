// Clients that come in crowds, read nothing, or leave.

#include <thread>

#include "base/cancellation.h"
#include "base/platform.h"
#include "base/random.h"
#include "client/grpc/connection.h"
#include "client/https.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/reviewer.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

class OverloadTest : public ::testing::Test {
 protected:
  static constexpr const char* kConfigMaps = "/api/v1/namespaces/default/configmaps";

  void Start(const std::function<void(Options&)>& adjust = [](Options&) {}) {
    Options options = harness::Deterministic();
    options.serve = true;
    adjust(options);
    cluster_.emplace(options);
    config_ = client::LoadKubeconfig(cluster_->kubeconfig()).value();
    http_.emplace(client::HttpOptionsFor(config_).value());
  }

  net::HttpResponse Ask(const net::HttpRequest& request) { return http_->Send(request, net::Eventually()).value(); }

  static bool Await(const std::function<bool()>& holds) {
    for (const Deadline deadline = net::Eventually(); After({}) < deadline; std::this_thread::yield()) {
      if (holds()) return true;
    }
    return false;
  }

  bool AwaitMetric(std::string_view line) {
    return Await([&] { return Ask({.target = "/metrics"}).body.find(line) != std::string::npos; });
  }

  void Delay(const std::string& resource) {
    v1::Fault fault;
    fault.set_effect("delay");
    fault.set_resource(resource);
    fault.set_delay("1m");
    cluster_->controls().AddFault(fault).value();
  }

  // Something is then due for ever.
  void StartBusyTimers() {
    Start();
    cluster_->deployments().Create(DeploymentOf("web", 1, "app:1-crash-loop")).value();
  }

  // Cancels the call once it has moved the clock.
  void Abandon(const std::function<void()>& advance) {
    const Time start = cluster_->clock().Now();
    Cancellation gone;
    std::jthread client([&] {
      const CancellationScope scope(gone);
      advance();
    });
    EXPECT_TRUE(Await([&] { return cluster_->clock().Now() > start; }));
    gone.Cancel();
  }

  std::optional<harness::Cluster> cluster_;
  client::Kubeconfig config_;
  std::optional<net::HttpClient> http_;
};

TEST_F(OverloadTest, PastTheLimitOnlyTheFlooderIsRefused) {
  Start([](Options& options) { options.max_requests_inflight = options.max_long_running_requests = 2; });
  Delay("configmaps");
  Loop flood;
  for (int i = 0; i < 2; ++i) flood.Spawn([&] { EXPECT_EQ(Ask({.target = kConfigMaps}).status, 503); });
  ASSERT_TRUE(AwaitMetric("apiserver_current_inflight_requests{request_kind=\"readOnly\"} 2"));
  const net::HttpResponse refused = Ask({.target = kConfigMaps});
  EXPECT_EQ(refused.status, 429);
  EXPECT_EQ(net::Header(refused.headers, "Retry-After"), "1");
  EXPECT_EQ(client::Successful(refused).error().details.retry_after_seconds, 1);
  EXPECT_EQ(Ask({.target = kConfigMaps, .headers = {{"Impersonate-User", "ann"}}}).status, 403);
  EXPECT_EQ(Ask({.target = "/readyz"}).status, 200);

  // Now the seats in reserve go too.
  for (const char* user : {"bob", "cid"}) {
    flood.Spawn([&, user] {
      Ask({.target = kConfigMaps, .headers = {{"Impersonate-User", user}, {"Impersonate-Group", "system:masters"}}});
    });
  }
  ASSERT_TRUE(AwaitMetric("apiserver_current_inflight_requests{request_kind=\"readOnly\"} 4"));
  EXPECT_EQ(Ask({.target = "/api/v1/pods"}).status, 429);
  EXPECT_EQ(Ask({.target = "/apis/coordination.k8s.io/v1/namespaces/default/leases/a"}).status, 404);
  const auto remote = client::Connect(config_, "tester", {.max_retries = 0}).value();
  client::Request list = cluster_->pods().About(client::Verb::kList);
  EXPECT_TRUE(remote->client().Do(list).Is(Reason::kTooManyRequests));
  list.impersonate.name = "system:serviceaccount:kube-system:replicaset-controller";
  EXPECT_FALSE(remote->client().Do(list).Is(Reason::kTooManyRequests));

  const auto watch = [&] { return http_->Open({.target = "/api/v1/pods?watch=1"}, net::Eventually()).value(); };
  const auto first = watch();
  const auto second = watch();
  EXPECT_EQ(second->status(), 200);
  EXPECT_EQ(watch()->status(), 429);
  cluster_.reset();  // It does not wait for the delays.
}

TEST_F(OverloadTest, ControlsThatWaitAreLimitedOnBothFronts) {
  Start();
  Delay("replicasets");
  cluster_->deployments().Create(DeploymentOf("web", 1)).value();
  const net::HttpRequest settle{"POST", "/skiff/v1/settle?timeout=1h"};
  const auto remote = client::Connect(config_, "tester", {.max_retries = 0}).value();
  Loop flood;
  for (int i = 0; i < 100; ++i) {
    flood.Spawn([&] { EXPECT_NE(http_->Send(settle, kNever).value_or({503}).status, 429); });
    flood.Spawn([&] { EXPECT_FALSE(remote->controls().Settle(1h).Is(Reason::kTooManyRequests)); });
  }
  if (AwaitMetric("apiserver_current_inflight_requests{request_kind=\"control\"} 200")) {
    EXPECT_EQ(Ask(settle).status, 429);
    EXPECT_TRUE(remote->controls().Settle(1s).Is(Reason::kTooManyRequests));
  } else {
    ADD_FAILURE() << "the settles are not counted";
  }
  cluster_.reset();
}

TEST_F(OverloadTest, ClientsThatDoNotReadHoldNoCopyEach) {
  constexpr size_t kBytes = 24 << 20;
  constexpr size_t kClients = 4;
  Start();
  Random random(1);
  std::string text;
  while (text.size() < kBytes / 240) text += random.Uid();  // Which gzip cannot shorten by much.
  for (size_t i = 0; i < 240; ++i) {
    core::v1::ConfigMap map;
    map.mutable_metadata()->set_name(fmt::format("c{}", i));
    (*map.mutable_metadata()->mutable_annotations())["text"] = text;
    cluster_->Objects<core::v1::ConfigMap>().Create(map).value();
  }
  const auto accepting = [](std::string type) { return net::Fields{{"Accept", "application/" + std::move(type)}}; };
  const std::string path = kConfigMaps;
  for (const net::HttpRequest& request : std::vector<net::HttpRequest>{
           {.target = path},
           {.target = path + "?pretty=1"},
           {.target = path, .headers = {{"Accept-Encoding", "gzip"}}},
           {.target = path, .headers = accepting("yaml")},
           {.target = path, .headers = accepting("json;as=Table;v=v1")},
           {.target = path, .headers = accepting("vnd.kubernetes.protobuf")},
           {.target = path, .headers = accepting("vnd.kubernetes.protobuf;as=PartialObjectMetadataList;v=v1")},
           {.target = "/skiff/v1/history?objects=true"},
           {.target = "/skiff/v1/backup"}}) {
    const size_t before = platform::AllocatedBytes();
    std::vector<std::unique_ptr<net::HttpReply>> unread;
    while (unread.size() < kClients) unread.push_back(http_->Open(request, net::Eventually()).value());
    EXPECT_EQ(unread.back()->status(), 200);
    EXPECT_LT(platform::AllocatedBytes(), before + kBytes / 2)
        << request.target << net::Header(request.headers, "Accept");
  }
}

TEST_F(OverloadTest, AnAdvanceEndsWhenItsClientHasGone) {
  StartBusyTimers();
  const auto remote = client::Connect(config_, "tester").value();
  Abandon([&] { EXPECT_FALSE(remote->controls().Advance(800000h, 1h).ok()); });
  EXPECT_TRUE(Ok(cluster_->controls().Advance(1s, 1min)));
  const net::HttpRequest advance{"POST", "/skiff/v1/clock/advance?timeout=1h", {}, {}, {}, R"({"by": "800000h"})"};
  Abandon([&] { EXPECT_FALSE(http_->Send(advance, kNever).ok()); });
  EXPECT_TRUE(Ok(cluster_->controls().Advance(1s, 1min)));
}

TEST_F(OverloadTest, RestartingTheControllersEndsTheCallsThatUseThem) {
  StartBusyTimers();
  const Time start = cluster_->clock().Now();
  std::jthread client([&] { EXPECT_TRUE(cluster_->controls().Advance(800000h, 1h).Is(Reason::kServiceUnavailable)); });
  ASSERT_TRUE(Await([&] { return cluster_->clock().Now() > start; }));
  cluster_->RestartControllers();
  EXPECT_TRUE(Ok(cluster_->controls().Advance(1s, 1min)));
}

TEST_F(OverloadTest, StoppingWaitsForNoSettleAndNoWebhookAndSkipsNone) {
  Signal called;
  Cancellation released;
  const Reviewer slow([&](const api::Json&) {
    called.Notify();
    const CancellationScope scope(released);
    EXPECT_FALSE(SleepUnlessCancelled(After(25s)));
    return api::JsonObject{{"allowed", true}};
  });
  Start();
  cluster_
      ->Apply(fmt::format(R"({{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
        metadata: {{name: slow}}, webhooks: [{{name: slow.example.test, admissionReviewVersions: [v1], sideEffects: None,
        timeoutSeconds: 30, failurePolicy: Ignore, clientConfig: {},
        rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods, secrets]}}]}}]}})",
                          slow.ClientConfig()))
      .value();
  cluster_->deployments().Create(DeploymentOf("web", 1)).value();
  std::jthread settle([&] { EXPECT_EQ(Ask({"POST", "/skiff/v1/settle?timeout=1h"}).status, 503); });
  called.Wait();
  std::jthread create([&] {
    EXPECT_EQ(Ask({"POST", "/api/v1/namespaces/default/secrets", {}, {}, {}, R"({"metadata": {"name": "a"}})"}).status,
              503);
  });
  called.Wait();
  cluster_.reset();
  released.Cancel();
}

TEST_F(OverloadTest, AControllersFailingWriteIsLoggedAndCounted) {
  Start();
  v1::Fault fault;
  fault.set_effect("error");
  fault.set_resource("replicasets/status");
  cluster_->controls().AddFault(fault).value();
  cluster_->deployments().Create(DeploymentOf("web", 1)).value();
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(Ok(cluster_->controls().Advance(1s)));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr("warning: replicaset-controller cannot update replicasets/status web-"));
  EXPECT_THAT(Ask({.target = "/metrics"}).body, HasSubstr("_failing_keys{controller=\"replicaset\"} 1"));
  cluster_->controls().ClearFaults().value();
  EXPECT_TRUE(Ok(cluster_->controls().Advance(1min)));
  EXPECT_THAT(Ask({.target = "/metrics"}).body, HasSubstr("_failing_keys{controller=\"replicaset\"} 0"));
}

}  // namespace
}  // namespace skiff::e2e
