#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace skiff::api {

using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

// What decoding passed over, worded as Kubernetes words it: `unknown field "spec.colour"`, `duplicate field "data.k"`.
using FieldWarnings = std::vector<std::string>;

// How deep any text may nest, and how deep an object may: less, which leaves room for lists and reviews around it.
inline constexpr int kMaxJsonDepth = 256;
inline constexpr int kMaxObjectDepth = 200;

// Of repeated keys the last wins. kBadRequest, with the line and column, for bad text or too deep nesting.
Result<Json> ParseJson(std::string_view text, FieldWarnings* warnings = nullptr);

std::string JsonText(const Json& value);
// With every object's keys sorted, so that equal values give equal text.
std::string SortedJsonText(const Json& value);
// Appends the text as a quoted JSON string.
void AppendJsonString(std::string& out, std::string_view text);

// As ==, but 1 equals 1.0.
bool JsonEqual(const Json& a, const Json& b);
// 0 for a scalar, 1 for an object or list of scalars, and so on.
int JsonDepth(const Json& value);
// For messages: "a string", "an object".
std::string_view DescribeJsonKind(const Json& value);

// What lies at a path of keys such as "spec.replicas"; null, empty or the fallback if nothing of that type does.
const Json* Find(const Json& root, std::string_view path);
std::string_view TextAt(const Json& root, std::string_view path);
int64_t IntegerAt(const Json& root, std::string_view path, int64_t fallback = 0);
bool FlagAt(const Json& root, std::string_view path, bool fallback = false);
const JsonArray& ArrayAt(const Json& root, std::string_view path);

}  // namespace skiff::api
