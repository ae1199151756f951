#pragma once

#include <string_view>
#include <vector>

#include "api/text/json_parser.h"
#include "api/text/manifest.h"

namespace skiff::api {

// How many bytes of values a document's anchors and aliases may copy in all.
inline constexpr size_t kMaxAliasBytes = 8 << 20;

// The documents that are not empty, of whatever type, up to and including the first bad one.
std::vector<Document> ReadYamlDocuments(std::string_view text, int first_line, bool with_lines);

// What an unquoted scalar means to kubectl, which reads YAML 1.1: yes is true, 0644 is 420, 1e3 is 1000.
Json ResolvePlainScalar(std::string_view text);

}  // namespace skiff::api
