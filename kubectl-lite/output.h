#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "base/grid.h"
#include "kubectl-lite/targets.h"

namespace skiff::lite {

inline constexpr Flag kOutputFlag{"output", 'o', "yaml|json|name|jsonpath=", "Print the result as"};
inline constexpr Flag kDryRunFlag{"dry-run", 0, "none|client|server", "Change nothing", "server"};
inline constexpr Flag kNoHeadersFlag{"no-headers", 0, "", "Leave out the table's headings"};

// In characters.
size_t TextWidth(std::string_view text);
// A string as it is, null as "<none>", and anything else as JSON.
std::string CellText(const api::Json& value);
// Indented as kubectl does it, with sorted keys.
std::string PrettyJson(const api::Json& value);
// "k=v,k=v", sorted; or "<none>".
std::string LabelsText(const api::StringMap& labels);

// Without managedFields, unless the command has --show-managed-fields.
api::Json ShownJson(const Session& session, const Object& object);
// As --output says: yaml, json or jsonpath.
Result<> PrintJson(Session& session, const api::Json& value);
// "deployment.apps/web scaled"; or the object, if there is an --output.
Result<> Announce(Session& session, const Object& object, std::string_view outcome);
// What to put after an outcome: " (dry run)", " (server dry run)" or nothing.
std::string_view DryRunSuffix(const Session& session);

}  // namespace skiff::lite
