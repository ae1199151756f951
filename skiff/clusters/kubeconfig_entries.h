#pragma once

#include <optional>
#include <set>
#include <string>

#include "api/json.h"

// A skiff cluster's three entries in the content of someone's kubeconfig. All three have the same name.
namespace skiff::clusters {

// Nothing unless there is a cluster of this name, and it is a skiff. Empty if it names no folder.
std::optional<std::string> DataDirOfEntry(const api::JsonObject& config, const std::string& name);

// Adds or replaces the entries of `own`, the cluster's own kubeconfig. What the user has added to them stays, such as
// the context's namespace. kAlreadyExists if their name is in use for something other than a skiff.
Result<> AddEntries(api::JsonObject& config, const api::Json& own);

// Removes the cluster, every context that leads to it, and its user. Returns the names of those contexts.
std::set<std::string> RemoveEntries(api::JsonObject& config, const std::string& name);
// Unsets current-context if it is one of those, unless this file has another context of that name.
void UnselectIfGone(api::JsonObject& config, const std::set<std::string>& removed);

}  // namespace skiff::clusters
