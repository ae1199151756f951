#pragma once

#include <string>
#include <string_view>

#include "api/json.h"

namespace skiff::api {

// Each of these gives the first document. Scalars mean what they mean to kubectl.

// An application/yaml body. YAML itself allows a byte-order mark, and UTF-16 after one.
Result<Json> ParseYamlBody(std::string_view body, FieldWarnings* warnings = nullptr);
// The same, but what is valid JSON is read as JSON.
Result<Json> ParseJsonOrYaml(std::string_view text, FieldWarnings* warnings = nullptr);
// A file of YAML or JSON, however it was saved.
Result<Json> ParseYaml(std::string_view file, FieldWarnings* warnings = nullptr);

// As `kubectl get -o yaml` prints it.
std::string YamlText(const Json& value);

}  // namespace skiff::api
