// What a kubeconfig says about reaching the server holds over HTTPS and gRPC alike.

#include <gtest/gtest.h>

#include <atomic>

#include "base/file.h"
#include "base/text.h"
#include "client/grpc/connection.h"
#include "e2e/tests/testing/https_cluster.h"
#include "net/stream.h"

namespace skiff::e2e {
namespace {

class KubeconfigRoutes : public HttpsCluster {
 protected:
  // The transports that reach the cluster, by way of a file.
  std::string Reaching() const {
    const std::string path = folder_.path() / "kubeconfig";
    WritePrivateFile(path, client::KubeconfigText(config_), Durability::kUnsynced).value();
    const client::Kubeconfig read = client::LoadKubeconfig(path).value();
    const net::HttpClient http(client::HttpOptionsFor(read).value());
    const bool https = client::Successful(http.Send({.target = "/api"}, Patience())).ok();
    const client::Request list{.verb = client::Verb::kList, .resource = api::ResourceOf<core::v1::Pod>().id};
    const bool grpc = client::Connect(read, "tester").value()->client().Do(list).ok();
    return std::string(https ? "https " : "") + (grpc ? "grpc" : "");
  }

  const TemporaryFolder folder_ = TemporaryFolder::Create().value();
  client::Kubeconfig config_ = client::LoadKubeconfig(cluster_.kubeconfig()).value();
};

TEST_F(KubeconfigRoutes, TheCertificateMustHaveTheGivenNameUnlessItIsNotVerified) {
  config_.tls_server_name = "localhost";
  EXPECT_EQ(Reaching(), "https grpc");
  config_.tls_server_name = "other.example.test";
  EXPECT_EQ(Reaching(), "");
  config_.ca_pem.clear();
  config_.insecure_skip_tls_verify = true;
  EXPECT_EQ(Reaching(), "https grpc");
}

TEST_F(KubeconfigRoutes, AProxyCarriesTheConnectionsOfAUserThatItKnows) {
  const std::unique_ptr<net::Listener> listener = net::Listener::OnTcp("127.0.0.1", 0).value();
  std::atomic<int> tunnels = 0;
  const auto tunnel = [&](net::Stream& caller) {
    std::string head;
    while (!head.ends_with("\r\n\r\n")) head += net::ReadExactly(caller, 1, Patience()).value();
    const bool known = head.find("Basic " + EncodeBase64("ann:secret")) != std::string::npos;
    caller.Write(known ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 407 Who\r\n\r\n").value();
    if (!known) return;
    ++tunnels;
    const int port = ParseInteger<int>(Cut(Cut(head, ':').second, ' ').first).value();
    net::Splice(caller, *net::ConnectTcp("127.0.0.1", port, Patience()).value());
  };
  Loop loop;
  TaskGroup tasks;
  tasks.Spawn(loop, [&] {
    while (const std::shared_ptr<net::Stream> caller = listener->Accept())
      tasks.Spawn(loop, [&tunnel, caller] { tunnel(*caller); });
  });
  config_.proxy_url = fmt::format("http://ann:secret@127.0.0.1:{}", listener->port());
  EXPECT_EQ(Reaching(), "https grpc");
  EXPECT_EQ(tunnels.load(), 2);
  config_.proxy_url = fmt::format("http://127.0.0.1:{}", listener->port());
  EXPECT_EQ(Reaching(), "");
  listener->Shutdown();
  tasks.Join();
}

}  // namespace
}  // namespace skiff::e2e
