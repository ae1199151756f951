#pragma once

#include <string_view>

#include "apiserver/verbs/attempt.h"

namespace skiff::apiserver {

// Whether the pipeline brings managedFields up to date. An apply has done so already.
enum class Ownership { kRecord, kLeave };

// Parses what the client asked for. Where there is a status subresource, a write to it and a write to the object
// each keep the other's half as it is. A new custom object keeps its status until mutating admission has seen it.
api::Message* ParseOwnHalf(Attempt& attempt, std::string_view requested);

// Takes what an object should become through defaults, ownership, admission and validation into the store.
Attempt::Outcome RunPipeline(Attempt& attempt, api::Message* object, Ownership ownership);

// That a body agrees with the request that carries it, and with the object that is there.
Result<> CheckName(const client::Request& request, std::string_view name);
Result<> CheckUid(const client::Request& request, std::string_view wanted, std::string_view actual);
Result<> CheckVersion(const client::Request& request, std::string_view wanted, std::string_view actual);

}  // namespace skiff::apiserver
