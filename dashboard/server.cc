#include "dashboard/server.h"

#include <atomic>
#include <span>
#include <tuple>

#include "base/log.h"
#include "base/text.h"
#include "dashboard/endpoints.h"
#include "dashboard/guard.h"
#include "lessons/course.h"
#include "lessons/embedded.h"
#include "lessons/hold.h"
#include "net/http/server.h"
#include "net/tls/crypto.h"

namespace skiff::dashboard {

// The files of page/, and lab.json.
std::span<const lessons::EmbeddedFile> PageFiles();

namespace {

std::string_view MediaTypeOf(std::string_view file) {
  if (file.ends_with(".html")) return "text/html; charset=utf-8";
  if (file.ends_with(".css")) return "text/css; charset=utf-8";
  if (file.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (file.ends_with(".svg")) return "image/svg+xml";
  return "application/json";
}

net::HttpResponse RefusalFor(const Error& error) {
  return GuardedResponse(error.HttpStatus(), "text/plain; charset=utf-8", error.message);
}

// Derived from the credentials, which it does not reveal, so that an open page still has the right one after a restart.
std::string PageToken(const client::Kubeconfig& kubeconfig) {
  const std::string secret = kubeconfig.token + kubeconfig.client_key_pem;
  return (secret.empty() ? net::SecretToken() : EncodeHex(net::HmacSha256(secret, "skiff dashboard"))).substr(0, 32);
}

class PageServer final : public Server {
 public:
  PageServer(Options options, const client::Kubeconfig& kubeconfig, std::unique_ptr<client::Connection> cluster)
      : token_(PageToken(kubeconfig)), endpoints_(std::move(options), kubeconfig, std::move(cluster)) {}

  Result<> Listen(int port) {
    net::HttpServerOptions options;
    options.port = port;
    options.max_body_bytes = 256 << 10;
    options.max_connections = 256;
    options.refuse = RefusalFor;
    options.handle = [this](net::Exchange& exchange) {
      const Result<net::HttpResponse> response = Serve(exchange.request());
      exchange.Respond(response.ok() ? *response : RefusalFor(response.error()));
    };
    http_ = SKIFF_TRY(net::HttpServer::Start(std::move(options), {&loop_}));
    port_ = http_->port();
    return {};
  }

  std::string url() const override { return fmt::format("http://127.0.0.1:{}/?token={}", port_.load(), token_); }

 private:
  // Scripts and styles need no token: they are the same in every copy of the program.
  Result<net::HttpResponse> Serve(const net::HttpRequest& request) {
    SKIFF_TRY(CheckProvenance(request, port_));
    const bool asks_cluster = request.path.starts_with("/api/");
    if (asks_cluster || request.path == "/") SKIFF_TRY(CheckToken(request, token_));
    if (asks_cluster) {
      std::string answer = SKIFF_TRY(endpoints_.Answer(request));
      return GuardedResponse(200, "application/json", std::move(answer));
    }
    if (request.method != "GET") return Fail(Reason::kMethodNotAllowed, "The page's files can only be read.");
    for (const auto& [name, content] : PageFiles()) {
      const std::string path = name == "index.html" ? "/" : fmt::format("/{}", name);
      if (request.path == path) return GuardedResponse(200, MediaTypeOf(name), std::string(content));
    }
    return Fail(Reason::kNotFound, "There is no such file.");
  }

  const std::string token_;
  std::atomic<int> port_ = 0;
  Endpoints endpoints_;
  Loop loop_;
  std::unique_ptr<net::HttpServer> http_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::Start(Options options, const client::Kubeconfig& kubeconfig) {
  if (!options.lessons_dir.empty()) {
    const lessons::Course course = SKIFF_TRY(lessons::LoadCourse(options.lessons_dir));
    for (const std::string& mistake : course.Mistakes()) log::Warning("{}", mistake);
  }
  std::unique_ptr<client::Connection> cluster = SKIFF_TRY(ConnectAsDashboard(kubeconfig));
  std::ignore = lessons::ClearUpAbandonedLessons(cluster->client(), cluster->controls());  // It may not be up yet.
  const int port = options.port;
  auto server = std::make_unique<PageServer>(std::move(options), kubeconfig, std::move(cluster));
  SKIFF_TRY(server->Listen(port));
  return server;
}

}  // namespace skiff::dashboard
