#include <gtest/gtest.h>

#include "base/text.h"
#include "client/grpc/connection.h"
#include "client/https.h"
#include "e2e/crash/testing/processes.h"
#include "net/http/testing/served.h"

namespace skiff::crash {
namespace {

std::unique_ptr<bench::Launch> LaunchUnderUlimit(const std::string& limit) {
  std::vector<std::string> command = Skiff({"up", "--data-dir={dir}", "--port=0", "--grpc-port=0", "--storage=memory"});
  command.insert(command.begin(), {"sh", "-c", "ulimit " + limit + R"( && exec "$@")", "sh"});
  return *bench::Launch::Start(command);
}

TEST(OpenFileLimitTest, GrpcConnectionsLeaveRoomForHttps) {
  const std::unique_ptr<bench::Launch> launch = LaunchUnderUlimit("-n 200");
  const client::Kubeconfig config = *client::LoadKubeconfig(launch->kubeconfig());
  const int port = *ParseInteger<int>(Cut(config.grpc_address, ':').second);
  std::vector<std::unique_ptr<net::Stream>> held;
  while (held.size() < 250) held.push_back(*net::ConnectTcp("127.0.0.1", port, net::Eventually()));
  char byte[1];
  EXPECT_EQ(held.back()->Read(byte, net::Eventually()).value_or(1), 0U);
  EXPECT_EQ(net::HttpClient(*client::HttpOptionsFor(config)).Send({.target = "/livez"}, net::Eventually())->status,
            200);
}

// The parameter is for `ulimit`. Half of it is for stacks, of which there are then 300 or 600.
using MemoryLimitTest = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, MemoryLimitTest, ::testing::Values("-d 614400", "-v 1228800"));

TEST_P(MemoryLimitTest, WatchesAndIdleConnectionsAreServedOrRefused) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer maps terabytes";
#endif
  const std::unique_ptr<bench::Launch> launch = LaunchUnderUlimit(GetParam());
  const client::Kubeconfig config = *client::LoadKubeconfig(launch->kubeconfig());
  const auto remote = *client::Connect(config, "flooder", {.max_retries = 0});
  const net::HttpClientOptions options = *client::HttpOptionsFor(config);
  const net::HttpClient http(options);

  std::vector<std::shared_ptr<void>> held;
  for (bool refused = false; !refused;) {
    Result<std::unique_ptr<client::Watch>> watch = remote->client().OpenWatch({.resource = kConfigMaps});
    ASSERT_TRUE(watch.ok() || watch.Is(Reason::kTooManyRequests)) << watch.error().message;
    const bool watching = watch.ok();
    if (watching) held.push_back(*std::move(watch));
    std::unique_ptr<net::HttpReply> reply = *http.Open({.target = "/api/v1/pods?watch=1"}, net::Eventually());
    refused = !watching && reply->status() == 429;
    if (reply->status() == 200) held.push_back(std::move(reply));
  }
  EXPECT_GT(held.size(), 100U);
  EXPECT_EQ(http.Send({.target = "/api/v1/nodes"}, net::Eventually())->status, 200);

  for (int i = 0; i < 400; ++i) held.push_back(*net::ConnectTcp(options.host, options.port, net::Eventually()));
  const net::HttpClient newcomer(options);
  bool served = false;
  for (const Deadline end = net::Eventually(); !served && After({}) < end;) {
    served = newcomer.Send({.target = "/livez"}, end).ok();
  }
  EXPECT_TRUE(served);
  EXPECT_EQ(launch->process().Stop(SIGTERM), 0);
}

}  // namespace
}  // namespace skiff::crash
