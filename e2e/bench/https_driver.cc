#include <functional>
#include <set>
#include <utility>

#include "base/text.h"
#include "client/https.h"
#include "e2e/bench/driver.h"
#include "e2e/bench/manifests.h"

namespace skiff::bench {
namespace {

class LineCounter final : public EventCounter {
 public:
  using Open = std::function<Result<std::unique_ptr<net::HttpReply>>(const std::string& resource_version)>;

  LineCounter(std::unique_ptr<net::HttpReply> reply, Open reopen)
      : reply_(std::move(reply)), reopen_(std::move(reopen)) {}

  // Kubernetes ends a watch that falls behind. Like any client, this resumes from the last event.
  Result<size_t> Next() override {
    const std::optional<std::string_view> line = SKIFF_TRY(reply_->ReadLine(After(kPatience)));
    if (!line && !last_version_.empty()) {
      reply_ = SKIFF_TRY(reopen_(last_version_));
      return size_t{0};
    }
    constexpr std::string_view kVersionKey = R"("resourceVersion":")";
    const size_t key = line ? line->find(kVersionKey) : std::string_view::npos;
    if (key == std::string_view::npos) return Fail(Reason::kExpired, "a watch ended: {}", line.value_or(""));
    last_version_ = Cut(line->substr(key + kVersionKey.size()), '"').first;
    return size_t{1};
  }

 private:
  std::unique_ptr<net::HttpReply> reply_;
  const Open reopen_;
  std::string last_version_;
};

bool IsRolledOut(const api::Json& event) {
  const int64_t wanted = api::IntegerAt(event, "object.spec.replicas");
  return api::IntegerAt(event, "object.status.observedGeneration") ==
             api::IntegerAt(event, "object.metadata.generation") &&
         api::IntegerAt(event, "object.status.replicas") == wanted &&
         api::IntegerAt(event, "object.status.updatedReplicas") == wanted &&
         api::IntegerAt(event, "object.status.availableReplicas") == wanted;
}

}  // namespace

Result<std::unique_ptr<HttpsDriver>> HttpsDriver::Connect(const client::Kubeconfig& config) {
  net::HttpClientOptions options = SKIFF_TRY(client::HttpOptionsFor(config));
  options.headers.insert(options.headers.end(), {{"Accept", "application/json"}, {"User-Agent", "skiff-bench"}});
  return std::make_unique<HttpsDriver>(std::move(options));
}

// Hundreds of long lists at once would not fit in memory, so a good reply is dropped as it comes.
Result<> HttpsDriver::Send(client::Request request) {
  const Deadline deadline = After(kPatience);
  const std::unique_ptr<net::HttpReply> reply = SKIFF_TRY(http_.Open(AsHttp(std::move(request)), deadline));
  if (reply->status() / 100 != 2) {
    std::string body = SKIFF_TRY(reply->ReadAll(deadline));
    return client::Successful(net::HttpResponse{reply->status(), reply->headers(), std::move(body)}).error();
  }
  while (!SKIFF_TRY(reply->Read(deadline)).empty()) continue;
  return {};
}

Result<api::Json> HttpsDriver::Fetch(client::Request request) {
  return api::ParseJson(SKIFF_TRY(client::Successful(http_.Send(AsHttp(std::move(request)), After(kPatience)))).body);
}

Result<> HttpsDriver::Control(std::string method, std::string_view control, std::string body) {
  const net::HttpRequest request{.method = std::move(method),
                                 .target = fmt::format("/skiff/v1/{}?timeout={}m", control, kPatience.count()),
                                 .headers = {{"Content-Type", "application/json"}},
                                 .body = std::move(body)};
  const Result<net::HttpResponse> reply = client::Successful(http_.Send(request, After(2 * kPatience)));
  return reply.ok() ? Result<>() : Within(fmt::format("skiff's control {}", control), reply.error());
}

Result<std::unique_ptr<net::HttpReply>> HttpsDriver::OpenWatch(client::Request request) {
  std::unique_ptr<net::HttpReply> reply = SKIFF_TRY(http_.Open(AsHttp(std::move(request)), After(kPatience)));
  if (reply->status() == 200) return reply;
  return Fail(ReasonForHttpStatus(reply->status()), "a watch was refused: {}",
              reply->ReadAll(After(kPatience)).value_or(""));
}

Result<std::unique_ptr<EventCounter>> HttpsDriver::Watch(client::Request request) {
  std::unique_ptr<net::HttpReply> reply = SKIFF_TRY(OpenWatch(request));
  return std::make_unique<LineCounter>(std::move(reply), [this, request](const std::string& resource_version) mutable {
    request.list.resource_version = resource_version;
    return OpenWatch(request);
  });
}

// A watch without a version starts with the present state, so one that ends is simply opened again.
Result<> HttpsDriver::AwaitRollouts(const std::string& namespace_name, size_t deployments) {
  std::set<std::string> done;
  std::unique_ptr<net::HttpReply> watch;
  while (done.size() < deployments) {
    if (!watch) watch = SKIFF_TRY(OpenWatch({client::Verb::kWatch, kDeployments, namespace_name}));
    const std::optional<std::string_view> line = SKIFF_TRY(watch->ReadLine(After(kPatience)));
    const api::Json event = SKIFF_TRY(api::ParseJson(line.value_or("{}")));
    const std::string name(api::TextAt(event, "object.metadata.name"));
    if (name.empty()) {
      watch.reset();
    } else if (IsRolledOut(event)) {
      done.insert(name);
    }
  }
  return {};
}

}  // namespace skiff::bench
