#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "explore/analysis/recording.h"

// What differs from run to run in any controller, and is never compared.
namespace skiff::explore {

inline constexpr std::string_view kLeases = "leases.coordination.k8s.io";

// Events and Leases, which are neither disturbed nor compared.
bool IsBookkeeping(std::string_view resource);

// Adds the object's name, if the server generated that, and the addresses that it was given.
void AddAliases(const Object& object, Aliases& aliases);

// Replaces aliased words, UIDs and RFC 3339 times, wherever they stand.
std::string MaskText(std::string text, const Aliases& aliases);

// Such as {".spec", ".containers", "[app]", ".args", "[]"}.
using Path = std::vector<std::string>;
std::string PathText(const Path& path);

// The masked values at each path, as JSON. A list's elements go by their name or type, and else share a path, so their
// order is lost: it often tells only which write came first.
using Fields = std::map<Path, std::multiset<std::string>>;

// Objects that have the same masked name are compared together, so this adds to `fields`.
void AddFields(std::string_view resource, const Object& object, const Aliases& aliases, Fields& fields);
Fields FieldsOf(std::string_view resource, const Object& object, const Aliases& aliases);

// The values at a path, in a few words. Empty if there are none.
std::string ValuesText(const Fields& fields, const Path& path, bool confidential);

}  // namespace skiff::explore
