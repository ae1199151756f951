#pragma once

#include <string>
#include <string_view>

#include "api/json.h"

namespace skiff::api {

// One document, in YAML or JSON. Scalars mean what they mean to kubectl.
Result<Json> ParseYaml(std::string_view text, FieldWarnings* warnings = nullptr);

// As `kubectl get -o yaml` prints it.
std::string YamlText(const Json& value);

}  // namespace skiff::api
