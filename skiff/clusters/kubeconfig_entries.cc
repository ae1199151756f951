#include "skiff/clusters/kubeconfig_entries.h"

#include <algorithm>

namespace skiff::clusters {
namespace {

const api::JsonArray& EntriesOf(const api::JsonObject& config, std::string_view list) {
  static const api::JsonArray kNone;
  const api::Json* entries = config.if_contains(list);
  return entries != nullptr && entries->is_array() ? entries->get_array() : kNone;
}

const api::Json* EntryWith(const api::JsonObject& config, std::string_view list, std::string_view field,
                           std::string_view value) {
  for (const api::Json& entry : EntriesOf(config, list)) {
    if (api::TextAt(entry, field) == value) return &entry;
  }
  return nullptr;
}

void RemoveEntriesWith(api::JsonObject& config, std::string_view list, std::string_view field, std::string_view value) {
  while (const api::Json* entry = EntryWith(config, list, field, value)) config[list].get_array().erase(entry);
}

// Fields of the old entry that the new one lacks stay.
void PutEntry(api::JsonObject& config, const std::string& what, const api::Json& entry) {
  api::Json& list = config[what + "s"];
  api::JsonArray& entries = list.is_array() ? list.get_array() : list.emplace_array();
  auto* const old = std::ranges::find(entries, api::TextAt(entry, "name"),
                                      [](const api::Json& each) { return api::TextAt(each, "name"); });
  if (old == entries.end()) return entries.push_back(entry);
  api::Json& fields = old->get_object()[what];
  if (!fields.is_object()) fields.emplace_object();
  for (const auto& field : entry.at(what).as_object()) fields.get_object()[field.key()] = field.value();
}

// Empty if the name is free. A context or a user that has outlived its cluster's entry is taken over.
std::string_view WhatHasName(const api::JsonObject& config, const std::string& name) {
  const bool has_cluster = EntryWith(config, "clusters", "name", name) != nullptr;
  if (has_cluster && !DataDirOfEntry(config, name)) return "cluster";
  for (const api::Json& context : EntriesOf(config, "contexts")) {
    if (api::TextAt(context, "context.cluster") == name) continue;
    if (api::TextAt(context, "name") == name) return "context";
    if (!has_cluster && api::TextAt(context, "context.user") == name) return "user";
  }
  return "";
}

}  // namespace

std::optional<std::string> DataDirOfEntry(const api::JsonObject& config, const std::string& name) {
  const api::Json* cluster = EntryWith(config, "clusters", "name", name);
  if (cluster == nullptr) return std::nullopt;
  for (const api::Json& extension : api::ArrayAt(*cluster, "cluster.extensions")) {
    if (api::TextAt(extension, "name") == "skiff") return std::string(api::TextAt(extension, "extension.dataDir"));
  }
  return std::nullopt;
}

Result<> AddEntries(api::JsonObject& config, const api::Json& own) {
  const std::string name(api::TextAt(own, "current-context"));
  if (const std::string_view what = WhatHasName(config, name); !what.empty()) {
    return Fail(Reason::kAlreadyExists, "the name {} is taken by a {} that is not skiff's: rename or remove that", name,
                what);
  }
  if (config.empty()) config = {{"apiVersion", "v1"}, {"kind", "Config"}};
  for (const std::string what : {"cluster", "context", "user"}) {
    for (const api::Json& entry : api::ArrayAt(own, what + "s")) PutEntry(config, what, entry);
  }
  return {};
}

std::set<std::string> RemoveEntries(api::JsonObject& config, const std::string& name) {
  std::set<std::string> contexts;
  for (const api::Json& context : EntriesOf(config, "contexts")) {
    if (api::TextAt(context, "context.cluster") == name) contexts.emplace(api::TextAt(context, "name"));
  }
  RemoveEntriesWith(config, "clusters", "name", name);
  RemoveEntriesWith(config, "contexts", "context.cluster", name);
  if (EntryWith(config, "contexts", "context.user", name) == nullptr) RemoveEntriesWith(config, "users", "name", name);
  return contexts;
}

void UnselectIfGone(api::JsonObject& config, const std::set<std::string>& removed) {
  api::Json* current = config.if_contains("current-context");
  if (current == nullptr || !current->is_string()) return;
  const std::string name(current->get_string());
  if (removed.contains(name) && EntryWith(config, "contexts", "name", name) == nullptr) *current = "";
}

}  // namespace skiff::clusters
