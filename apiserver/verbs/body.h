#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/type.h"
#include "apiserver/request/call.h"

// What a request's body means.
namespace skiff::apiserver {

// Refuses, warns of or ignores unknown and repeated fields, as the call asks.
Result<> ReportFieldWarnings(Call& call, const api::Type& type, const api::FieldWarnings& warnings);

// The whole object in the body, as canonical bytes.
Result<std::string> ReadBody(Call& call, const api::Type& type);

// The document in the body of a patch or an apply.
Result<api::Json> ReadPatch(const client::Request& request, api::FieldWarnings& warnings);

// `live` with that document applied as the call's kind of patch.
Result<std::string> Patched(Call& call, const api::Type& type, std::string_view live, const api::Json& patch);

}  // namespace skiff::apiserver
