#include <set>
#include <utility>

#include "client/https.h"
#include "e2e/bench/driver.h"
#include "e2e/bench/manifests.h"
#include "net/url.h"

namespace skiff::bench {
namespace {

std::string MethodFor(client::Verb verb) {
  switch (verb) {
    case client::Verb::kCreate:
      return "POST";
    case client::Verb::kUpdate:
      return "PUT";
    case client::Verb::kPatch:
      return "PATCH";
    case client::Verb::kDelete:
    case client::Verb::kDeleteCollection:
      return "DELETE";
    default:
      return "GET";
  }
}

std::string ContentTypeFor(client::BodyFormat format) {
  if (format == client::BodyFormat::kApply) return "application/apply-patch+yaml";
  return format == client::BodyFormat::kStrategicPatch ? "application/strategic-merge-patch+json" : "application/json";
}

net::HttpRequest AsHttp(client::Request request) {
  std::string path = (request.resource.group.empty() ? "/api/" : "/apis/") + request.resource.ApiVersion();
  if (!request.namespace_name.empty()) path += "/namespaces/" + request.namespace_name;
  path += '/' + request.resource.name;
  if (!request.name.empty()) path += '/' + request.name;
  if (!request.subresource.empty()) path += '/' + request.subresource;

  net::Fields query;
  if (request.verb == client::Verb::kWatch) query.emplace_back("watch", "true");
  if (!request.list.resource_version.empty()) query.emplace_back("resourceVersion", request.list.resource_version);
  if (request.list.limit > 0) query.emplace_back("limit", std::to_string(request.list.limit));
  if (!request.field_manager.empty()) query.emplace_back("fieldManager", request.field_manager);
  return {.method = MethodFor(request.verb),
          .target = net::Target(path, query),
          .headers = {{"Content-Type", ContentTypeFor(request.format)}},
          .body = std::move(request.body)};
}

class LineCounter final : public EventCounter {
 public:
  explicit LineCounter(std::unique_ptr<net::HttpReply> reply) : reply_(std::move(reply)) {}

  Result<size_t> Next() override {
    const std::optional<std::string_view> line = SKIFF_TRY(reply_->ReadLine(After(kPatience)));
    if (!line || line->starts_with(R"({"type":"ERROR")"))
      return Fail(Reason::kExpired, "a watch ended: {}", line.value_or(""));
    return size_t{1};
  }

 private:
  const std::unique_ptr<net::HttpReply> reply_;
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

Result<> HttpsDriver::Send(client::Request request) {
  SKIFF_TRY(client::Successful(http_.Send(AsHttp(std::move(request)), After(kPatience))));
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
  return std::make_unique<LineCounter>(SKIFF_TRY(OpenWatch(std::move(request))));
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
