#include "apiserver/aggregator/aggregated_version.h"

#include <map>

#include "base/text.h"

namespace skiff::apiserver {
namespace {

// Only the strings, since one server's mistake must not spoil the document for all.
api::JsonArray WordsAt(const api::Json& entry, std::string_view name) {
  api::JsonArray words;
  for (const api::Json& word : api::ArrayAt(entry, name)) {
    if (word.is_string()) words.push_back(word);
  }
  return words;
}

api::JsonObject ResponseKindOf(const api::Json& entry, const AggregatedVersion& version) {
  const auto or_own = [&](std::string_view name, std::string_view own) {
    return api::TextAt(entry, name).empty() ? own : api::TextAt(entry, name);
  };
  return {{"group", or_own("group", version.group)},
          {"version", or_own("version", version.version)},
          {"kind", api::TextAt(entry, "kind")}};
}

}  // namespace

api::JsonObject VersionDiscoveryOf(const AggregatedVersion& version) {
  if (!version.resource_list) return {{"version", version.version}, {"freshness", "Stale"}};
  std::map<std::string_view, api::JsonObject> by_name;
  for (const api::Json& entry : api::ArrayAt(*version.resource_list, "resources")) {
    const auto [name, subresource] = Cut(api::TextAt(entry, "name"), '/');
    // A metrics adapter lists subresources without their resources.
    api::JsonObject& resource = by_name[name];
    resource.insert({{"resource", name},
                     {"scope", api::FlagAt(entry, "namespaced") ? "Namespaced" : "Cluster"},
                     {"singularResource", ""},
                     {"verbs", api::JsonArray()}});
    if (!subresource.empty()) {
      resource.emplace("subresources", api::JsonArray())
          .first->value()
          .as_array()
          .push_back(api::JsonObject{{"subresource", subresource},
                                     {"responseKind", ResponseKindOf(entry, version)},
                                     {"verbs", WordsAt(entry, "verbs")}});
      continue;
    }
    resource["responseKind"] = ResponseKindOf(entry, version);
    resource["singularResource"] = api::TextAt(entry, "singularName");
    for (const std::string_view list : {"verbs", "shortNames", "categories"}) {
      if (api::JsonArray words = WordsAt(entry, list); !words.empty()) resource[list] = std::move(words);
    }
  }
  api::JsonArray resources;
  for (auto& [name, resource] : by_name) resources.push_back(std::move(resource));
  return {{"version", version.version}, {"resources", std::move(resources)}, {"freshness", "Current"}};
}

}  // namespace skiff::apiserver
