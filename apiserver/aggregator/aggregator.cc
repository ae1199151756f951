#include "apiserver/aggregator/aggregator.h"

#include <algorithm>
#include <utility>

#include "api/aggregation.h"
#include "api/codec.h"
#include "api/conditions.h"
#include "apiserver/aggregator/front_proxy.h"
#include "apiserver/registry/keys.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {
namespace {

using apiregistration::v1::APIService;

bool IsBuiltinApi(const apiregistration::v1::APIServiceSpec& spec) {
  return std::ranges::any_of(api::BuiltinResources(), [&](const api::Resource& resource) {
    return resource.id.group == spec.group() && resource.id.version == spec.version();
  });
}

Result<std::string> TargetOfRead(const client::Request& request) {
  std::vector<std::string_view> segments{request.resource.name};
  if (!request.namespace_name.empty()) segments.insert(segments.begin(), {"namespaces", request.namespace_name});
  if (request.verb == client::Verb::kGet) segments.push_back(request.name);
  if (request.verb == client::Verb::kGet && !request.subresource.empty()) segments.push_back(request.subresource);
  std::string path = "/apis/" + request.resource.ApiVersion();
  for (const std::string_view segment : segments) {
    if (segment.empty() || !api::CheckPathSegment(segment).empty())
      return Fail(Reason::kBadRequest, "{:?} cannot be a part of a path", segment);
    path.append("/").append(segment);
  }
  net::Fields query = net::ParseQuery(request.body);
  std::erase_if(query, [](const auto& parameter) { return parameter.first == "watch"; });  // It has its own verb.
  if (!request.list.label_selector.empty()) query.emplace_back("labelSelector", request.list.label_selector);
  if (!request.list.field_selector.empty()) query.emplace_back("fieldSelector", request.list.field_selector);
  return net::Target(EscapePath(path), query);
}

Result<client::Response> UnstructuredResponse(const api::Json& document) {
  const api::Type type{std::string(api::TextAt(document, "apiVersion")), std::string(api::TextAt(document, "kind")),
                       &meta::v1::Unstructured::default_instance()};
  return client::Response{.type = type, .object = Share(SKIFF_TRY(api::FromJson(type, document)))};
}

}  // namespace

Aggregator::Aggregator(Registry& registry, net::KeyPair front_proxy_authority)
    : registry_(registry),
      front_proxy_authority_(std::move(front_proxy_authority)),
      registrations_(registry.store(), {KeyPrefix(api::ResourceOf<APIService>())},
                     [this](Registrations& registrations, std::span<const storage::Event> changes) {
                       for (const storage::Event& change : changes) {
                         if (change.after) {
                           Register(change.after->value, registrations);
                         } else {
                           registrations.Erase(api::MetaView(change.before->value).name());
                         }
                       }
                     }) {
  registry.AddHandler("*", [this](Call& call, const Kind& /*kind*/) { return ServeUnknownResource(call); });
}

// A server whose spec is unchanged keeps its connections, and what is known of it.
void Aggregator::Register(std::string_view object, Registrations& registrations) const {
  const auto stored = api::Decode<APIService>(object);
  const std::string& name = stored.metadata().name();
  if (!stored.spec().has_service() || IsBuiltinApi(stored.spec())) return registrations.Erase(name);
  const Registration* known = registrations.Find(name);
  const auto* available = api::FindCondition(stored.status().conditions(), "Available");
  registrations.Set(name, {known != nullptr && SameMessage(known->server->spec(), stored.spec())
                               ? known->server
                               : std::make_shared<ExtensionServer>(registry_, stored.spec(), front_proxy_authority_),
                           available != nullptr && available->reason() == api::kFailedDiscoveryCheck});
}

Aggregator::Registration Aggregator::Find(std::string_view name) {
  const std::shared_ptr<const Registrations> registrations = registrations_.Get();
  const Registration* found = registrations->Find(name);
  return found == nullptr || found->server->IsSimulated() ? Registration() : *found;
}

Aggregator::Registration Aggregator::FindForPath(std::string_view path) {
  constexpr std::string_view kDocuments = "/openapi/v3";
  constexpr std::string_view kApis = "/apis/";
  if (path.starts_with(kDocuments)) path.remove_prefix(kDocuments.size());
  if (!path.starts_with(kApis) || registrations_.Get()->empty()) return {};
  const auto [group, rest] = Cut(path.substr(kApis.size()), '/');
  const Registration found = Find(api::ApiServiceName(group, Cut(rest, '/').first));
  return found.server && found.server->spec().group() == group ? found : Registration();
}

std::vector<AggregatedVersion> Aggregator::Discover() {
  const std::shared_ptr<const Registrations> registrations = registrations_.Get();
  std::vector<ExtensionServer*> servers;
  for (const Registrations::Entry* entry : registrations->Entries()) servers.push_back(entry->second.server.get());
  std::vector<std::optional<AggregatedVersion>> described(servers.size());
  constexpr size_t kMaxAtOnce = 16;
  if (!servers.empty())
    ForEachConcurrently(servers.size(), kMaxAtOnce, [&](size_t i) { described[i] = servers[i]->Describe(); });
  std::vector<AggregatedVersion> versions;
  for (std::optional<AggregatedVersion>& version : described) {
    if (version) versions.push_back(*std::move(version));
  }
  std::ranges::stable_sort(versions, std::greater(), &AggregatedVersion::group_priority);
  return versions;
}

Result<client::Response> Aggregator::ServeUnknownResource(const Call& call) {
  const client::Request& request = call.request;
  const bool checks = request.resource == api::ResourceOf<APIService>().id && request.verb == client::Verb::kGet &&
                      request.subresource == api::kDiscoveryCheckSubresource;
  const Registration found = checks ? Find(request.name) : FindForPath("/apis/" + request.resource.ApiVersion());
  const auto is_for = [&](const auto& spec) {
    return spec.group() == request.resource.group && spec.version() == request.resource.version;
  };
  if (!found.server || (!checks && !is_for(found.server->spec())))
    return Fail(Reason::kNotFound, "the server could not find the requested resource");
  if (checks) {
    SKIFF_TRY(found.server->CheckDiscovery());
    meta::v1::Status success;
    success.set_status("Success");
    return client::Response{.type = api::TypeOf<meta::v1::Status>(), .object = Share(api::Encode(success))};
  }
  if (request.verb != client::Verb::kGet && request.verb != client::Verb::kList)
    return Fail(Reason::kNotImplemented, "an aggregated API is written to only over HTTP");
  if (found.failed_discovery_check) return ApiUnavailable();
  std::string target = SKIFF_TRY(TargetOfRead(request));
  const api::Json document = SKIFF_TRY(found.server->GetJson(call.user, std::move(target)));
  return UnstructuredResponse(document);
}

}  // namespace skiff::apiserver
