#include "e2e/bench/driver.h"

#include <utility>

#include "api/codec.h"
#include "net/http/url.h"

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
  if (format == client::BodyFormat::kEnvelope) return std::string(kProtobufMediaType);
  if (format == client::BodyFormat::kApply) return "application/apply-patch+yaml";
  if (format == client::BodyFormat::kJsonPatch) return "application/json-patch+json";
  return format == client::BodyFormat::kStrategicPatch ? "application/strategic-merge-patch+json" : "application/json";
}

}  // namespace

net::HttpRequest AsHttp(client::Request request) {
  std::string path = (request.resource.group.empty() ? "/api/" : "/apis/") + request.resource.ApiVersion();
  if (!request.namespace_name.empty()) path += "/namespaces/" + request.namespace_name;
  path += '/' + request.resource.name;
  if (!request.name.empty()) path += '/' + request.name;
  if (!request.subresource.empty()) path += '/' + request.subresource;

  net::Fields query;
  if (request.verb == client::Verb::kWatch) query.emplace_back("watch", "true");
  if (!request.list.resource_version.empty()) query.emplace_back("resourceVersion", request.list.resource_version);
  if (!request.list.label_selector.empty()) query.emplace_back("labelSelector", request.list.label_selector);
  if (!request.list.field_selector.empty()) query.emplace_back("fieldSelector", request.list.field_selector);
  if (request.delete_options.has_grace_period_seconds()) {
    query.emplace_back("gracePeriodSeconds", std::to_string(request.delete_options.grace_period_seconds()));
  }
  if (request.list.limit > 0) query.emplace_back("limit", std::to_string(request.list.limit));
  if (!request.field_manager.empty()) query.emplace_back("fieldManager", request.field_manager);
  return {.method = MethodFor(request.verb),
          .target = net::Target(path, query),
          .headers = {{"Content-Type", ContentTypeFor(request.format)}},
          .body = std::move(request.body)};
}

Result<> EncodeBodyAs(client::BodyFormat format, client::Request& request) {
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (request.format != client::BodyFormat::kJson || resource.id != request.resource) continue;
    request.body = SKIFF_TRY(api::FromJsonText(resource.type, request.body));
    if (format == client::BodyFormat::kEnvelope)
      request.body = api::ToEnvelope(resource.type.api_version, resource.type.kind, request.body);
    request.format = format;
  }
  return {};
}

}  // namespace skiff::bench
