#include "apiserver/discovery/discovery.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "api/json.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

struct DiscoveredVersion {
  std::string_view name;
  std::vector<const api::Resource*> resources;
  const AggregatedVersion* aggregated = nullptr;  // Its resources then count, not the catalog's.

  std::string ApiVersion() const {
    return aggregated != nullptr ? aggregated->group + '/' + aggregated->version : resources.front()->id.ApiVersion();
  }
};

struct DiscoveredGroup {
  std::string_view name;
  std::vector<DiscoveredVersion> versions;  // The preferred one first.
};

// Lower is preferred: v2, v1, v2beta1, v1beta2, v1beta1, v1alpha1, and then any other name.
auto VersionPreference(std::string_view name) {
  const size_t stage_at = std::min(name.find_first_not_of("0123456789", 1), name.size());
  const size_t minor_at = std::min(name.find_first_of("0123456789", stage_at), name.size());
  const std::string_view stage = name.substr(stage_at, minor_at - stage_at);
  const auto major = name.starts_with('v') ? ParseInteger(name.substr(1, stage_at - 1)) : std::nullopt;
  const auto minor = stage.empty() ? 0 : ParseInteger<uint32_t>(name.substr(minor_at));
  const int stability = stage.empty() ? 0 : stage == "beta" ? 1 : stage == "alpha" ? 2 : 3;
  if (!major || !minor || stability == 3) return std::tuple(3, int64_t{0}, int64_t{0}, name);
  return std::tuple(stability, -*major, -int64_t{*minor}, name);
}

template <typename T>
T& DiscoveryEntry(std::vector<T>& entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &T::name);
  return found != entries.end() ? *found : entries.emplace_back(T{name});
}

// Groups stay in the catalog's order, since clients settle an ambiguous name in favour of the earliest.
std::vector<DiscoveredGroup> DiscoverGroups(const Kinds& kinds, std::span<const AggregatedVersion> aggregated) {
  std::vector<DiscoveredGroup> groups;
  for (const KindPtr& kind : kinds) {
    const api::ResourceId& id = kind->resource.id;
    DiscoveryEntry(DiscoveryEntry(groups, id.group).versions, id.version).resources.push_back(&kind->resource);
  }
  for (const AggregatedVersion& version : aggregated)
    DiscoveryEntry(DiscoveryEntry(groups, version.group).versions, version.version).aggregated = &version;
  for (DiscoveredGroup& group : groups) {
    std::ranges::sort(group.versions, {}, [](const DiscoveredVersion& version) {
      constexpr int kLocalPriority = 100;
      const int priority = version.aggregated != nullptr ? version.aggregated->version_priority : kLocalPriority;
      return std::pair(-priority, VersionPreference(version.name));
    });
  }
  return groups;
}

api::JsonArray DiscoveryWords(const std::vector<std::string>& words) {
  api::JsonArray array(words.begin(), words.end());
  return array;
}

void AddResourceAliases(const api::Resource& resource, api::JsonObject& entry) {
  entry["verbs"] = DiscoveryWords(resource.verbs);
  if (!resource.short_names.empty()) entry["shortNames"] = DiscoveryWords(resource.short_names);
  if (!resource.categories.empty()) entry["categories"] = DiscoveryWords(resource.categories);
}

api::JsonObject DiscoveredKind(const api::Type& type) {
  const auto [first, second] = Cut(type.api_version, '/');
  return {{"group", second.empty() ? "" : first}, {"version", second.empty() ? first : second}, {"kind", type.kind}};
}

api::JsonObject LegacyResourceList(const DiscoveredVersion& version) {
  api::JsonArray entries;
  for (const api::Resource* resource : version.resources) {
    api::JsonObject entry = {{"name", resource->id.name},
                             {"singularName", resource->singular},
                             {"namespaced", resource->namespaced},
                             {"kind", resource->type.kind}};
    AddResourceAliases(*resource, entry);
    entries.push_back(std::move(entry));
    for (const api::Subresource& part : resource->subresources) {
      api::JsonObject sub =
          part.type.api_version == resource->type.api_version ? api::JsonObject() : DiscoveredKind(part.type);
      sub.insert({{"name", resource->id.name + '/' + part.name},
                  {"singularName", ""},
                  {"namespaced", resource->namespaced},
                  {"kind", part.type.kind},
                  {"verbs", DiscoveryWords(part.verbs)}});
      entries.push_back(std::move(sub));
    }
  }
  return {{"kind", "APIResourceList"},
          {"apiVersion", "v1"},
          {"groupVersion", version.ApiVersion()},
          {"resources", std::move(entries)}};
}

api::JsonObject LegacyGroup(const DiscoveredGroup& group) {
  api::JsonArray versions;
  for (const DiscoveredVersion& version : group.versions) {
    versions.push_back(api::JsonObject{{"groupVersion", version.ApiVersion()}, {"version", version.name}});
  }
  return {{"name", group.name}, {"versions", versions}, {"preferredVersion", versions.front()}};
}

api::JsonObject AggregatedResource(const api::Resource& resource) {
  api::JsonObject entry = {{"resource", resource.id.name},
                           {"responseKind", DiscoveredKind(resource.type)},
                           {"scope", resource.namespaced ? "Namespaced" : "Cluster"},
                           {"singularResource", resource.singular}};
  AddResourceAliases(resource, entry);
  api::JsonArray parts;
  for (const api::Subresource& part : resource.subresources) {
    parts.push_back(api::JsonObject{{"subresource", part.name},
                                    {"responseKind", DiscoveredKind(part.type)},
                                    {"verbs", DiscoveryWords(part.verbs)}});
  }
  if (!parts.empty()) entry["subresources"] = std::move(parts);
  return entry;
}

api::JsonObject AggregatedGroup(const DiscoveredGroup& group) {
  api::JsonArray versions;
  for (const DiscoveredVersion& version : group.versions) {
    if (version.aggregated != nullptr) {
      versions.push_back(VersionDiscoveryOf(*version.aggregated));
      continue;
    }
    api::JsonArray resources;
    for (const api::Resource* resource : version.resources) resources.push_back(AggregatedResource(*resource));
    versions.push_back(
        api::JsonObject{{"version", version.name}, {"resources", std::move(resources)}, {"freshness", "Current"}});
  }
  api::JsonObject metadata;
  if (!group.name.empty()) metadata["name"] = group.name;
  return {{"metadata", std::move(metadata)}, {"versions", std::move(versions)}};
}

bool PrefersAggregatedDiscovery(std::string_view accept) {
  for (const std::string_view offer : Split(accept, ',')) {
    std::vector<std::string_view> parts = Split(offer, ';');
    std::ranges::transform(parts, parts.begin(), Trim);
    if (!Contains(parts, "application/json")) continue;
    if (Contains(parts, "as=APIGroupDiscoveryList") && Contains(parts, "v=v2")) return true;
    if (offer.find("as=") == std::string_view::npos) return false;
  }
  return false;
}

net::HttpResponse DiscoveryResponse(api::JsonObject body, std::string type = "application/json") {
  return {200, {{"Content-Type", std::move(type)}, {"Vary", "Accept"}}, api::JsonText(std::move(body))};
}

// /api has the core group, and /apis all the others.
net::HttpResponse DiscoveryRoot(const std::vector<DiscoveredGroup>& groups, bool core,
                                const net::HttpRequest& request) {
  const bool aggregated = PrefersAggregatedDiscovery(net::Header(request.headers, "Accept"));
  if (core && !aggregated) {
    api::JsonArray addresses;
    addresses.push_back(
        api::JsonObject{{"clientCIDR", "0.0.0.0/0"}, {"serverAddress", net::Header(request.headers, "Host")}});
    return DiscoveryResponse({{"kind", "APIVersions"},
                              {"versions", DiscoveryWords({"v1"})},
                              {"serverAddressByClientCIDRs", std::move(addresses)}});
  }
  api::JsonArray items;
  for (const DiscoveredGroup& group : groups) {
    if (group.name.empty() == core) items.push_back(aggregated ? AggregatedGroup(group) : LegacyGroup(group));
  }
  if (!aggregated)
    return DiscoveryResponse({{"kind", "APIGroupList"}, {"apiVersion", "v1"}, {"groups", std::move(items)}});
  return DiscoveryResponse({{"kind", "APIGroupDiscoveryList"},
                            {"apiVersion", "apidiscovery.k8s.io/v2"},
                            {"metadata", api::JsonObject()},
                            {"items", std::move(items)}},
                           "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList");
}

net::HttpResponse IndexOfPaths(const std::vector<DiscoveredGroup>& groups) {
  std::set<std::string> paths{"/apis",       "/healthz",    "/livez",  "/metrics",
                              "/openapi/v2", "/openapi/v3", "/readyz", "/version"};
  for (const DiscoveredGroup& group : groups) {
    const std::string root = group.name.empty() ? "/api" : fmt::format("/apis/{}", group.name);
    paths.insert(root);
    for (const DiscoveredVersion& version : group.versions) paths.insert(fmt::format("{}/{}", root, version.name));
  }
  return DiscoveryResponse({{"paths", api::JsonArray(paths.begin(), paths.end())}});
}

}  // namespace

std::optional<net::HttpResponse> ServeDiscovery(const Catalog& catalog, const net::HttpRequest& request,
                                                std::span<const AggregatedVersion> aggregated) {
  std::vector<std::string_view> steps = Split(request.path, '/');
  std::erase(steps, "");
  if (!steps.empty() && steps[0] != "api" && steps[0] != "apis") return std::nullopt;
  const Kinds kinds = catalog.All();
  const std::vector<DiscoveredGroup> groups = DiscoverGroups(kinds, aggregated);
  if (steps.empty()) return IndexOfPaths(groups);
  const bool core = steps[0] == "api";
  if (steps.size() == 1) return DiscoveryRoot(groups, core, request);

  if (core) steps.insert(steps.begin() + 1, "");
  const auto group = std::ranges::find(groups, steps[1], &DiscoveredGroup::name);
  if (group == groups.end() || steps.size() > 3) return std::nullopt;
  if (steps.size() == 2) {
    api::JsonObject body = LegacyGroup(*group);
    body.insert({{"kind", "APIGroup"}, {"apiVersion", "v1"}});
    return DiscoveryResponse(std::move(body));
  }
  const auto version = std::ranges::find(group->versions, steps[2], &DiscoveredVersion::name);
  if (version == group->versions.end()) return std::nullopt;
  return DiscoveryResponse(LegacyResourceList(*version));
}

}  // namespace skiff::apiserver
