#pragma once

#include <string_view>

#include "kubectl-lite/targets.h"

namespace skiff::lite {

// The value inside one object for each key of a path such as "spec.paused".
api::Json Nested(std::string_view path, api::Json value);

Result<> PatchAndAnnounce(Session& session, const Object& object, client::BodyFormat format, const api::Json& patch,
                          std::string_view outcome);

}  // namespace skiff::lite
