#include "api/json.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <charconv>
#include <cmath>

#include "api/json_escapes.h"
#include "base/text.h"

namespace skiff::api {
namespace {

void AppendJsonEscape(std::string& out, char character) {
  const size_t which = std::string_view("\"\\\n\r\t").find(character);
  out += '\\';
  if (which != std::string_view::npos) {
    out += "\"\\nrt"[which];
  } else {
    out += fmt::format("u{:04x}", static_cast<int>(character));
  }
}

// The shortest text that reads back the same, with an exponent only where Go would use one.
void AppendJsonDouble(std::string& out, double number) {
  if (!std::isfinite(number) || number == 0) {
    out += number == 0 ? "0" : "null";
    return;
  }
  const bool plain = std::abs(number) >= 1e-6 && std::abs(number) < 1e21;
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  char digits[40];
  out.append(digits, std::to_chars(digits, std::end(digits), number, format).ptr);
}

void AppendJsonTree(std::string& out, const Json& value, bool sorted);

void AppendJsonMembers(std::string& out, const JsonObject& object, bool sorted) {
  boost::container::small_vector<const boost::json::key_value_pair*, 16> members;
  for (const auto& member : object) members.push_back(&member);
  if (sorted) std::sort(members.begin(), members.end(), [](auto* a, auto* b) { return a->key() < b->key(); });
  out += '{';
  for (const auto* member : members) {
    if (member != members.front()) out += ',';
    AppendJsonString(out, member->key());
    out += ':';
    AppendJsonTree(out, member->value(), sorted);
  }
  out += '}';
}

void AppendJsonTree(std::string& out, const Json& value, bool sorted) {
  switch (value.kind()) {
    case boost::json::kind::null:
      out += "null";
      break;
    case boost::json::kind::bool_:
      out += value.get_bool() ? "true" : "false";
      break;
    case boost::json::kind::int64:
      out += std::to_string(value.get_int64());
      break;
    case boost::json::kind::uint64:
      out += std::to_string(value.get_uint64());
      break;
    case boost::json::kind::double_:
      AppendJsonDouble(out, value.get_double());
      break;
    case boost::json::kind::string:
      AppendJsonString(out, value.get_string());
      break;
    case boost::json::kind::object:
      AppendJsonMembers(out, value.get_object(), sorted);
      break;
    case boost::json::kind::array:
      out += '[';
      for (const Json& element : value.get_array()) {
        if (&element != value.get_array().begin()) out += ',';
        AppendJsonTree(out, element, sorted);
      }
      out += ']';
      break;
  }
}

}  // namespace

std::string JsonText(const Json& value) {
  std::string out;
  AppendJsonTree(out, value, false);
  return out;
}

std::string SortedJsonText(const Json& value) {
  std::string out;
  AppendJsonTree(out, value, true);
  return out;
}

void AppendJsonString(std::string& out, std::string_view text) {
  out += '"';
  for (size_t at = 0; (at = FindJsonEscape(text)) < text.size(); text.remove_prefix(at + 1)) {
    out += text.substr(0, at);
    AppendJsonEscape(out, text[at]);
  }
  out += text;
  out += '"';
}

bool JsonEqual(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number() && a.is_double() != b.is_double()) {
    return a.to_number<double>() == b.to_number<double>();
  }
  if (a.is_array() && b.is_array()) return std::ranges::equal(a.get_array(), b.get_array(), JsonEqual);
  if (!a.is_object() || !b.is_object()) return a == b;
  return a.get_object().size() == b.get_object().size() && std::ranges::all_of(a.get_object(), [&](const auto& member) {
           const Json* other = b.get_object().if_contains(member.key());
           return other != nullptr && JsonEqual(member.value(), *other);
         });
}

int JsonDepth(const Json& value) {
  int deepest = 0;
  if (const JsonObject* object = value.if_object()) {
    for (const auto& member : *object) deepest = std::max(deepest, JsonDepth(member.value()));
  } else if (const JsonArray* array = value.if_array()) {
    for (const Json& element : *array) deepest = std::max(deepest, JsonDepth(element));
  }
  return deepest + (value.is_structured() ? 1 : 0);
}

std::string_view DescribeJsonKind(const Json& value) {
  if (value.is_structured()) return value.is_object() ? "an object" : "a list";
  if (value.is_number()) return "a number";
  return value.is_string() ? "a string" : value.is_bool() ? "a boolean" : "null";
}

const Json* Find(const Json& root, std::string_view path) {
  const Json* at = &root;
  while (at != nullptr && !path.empty()) {
    const auto [key, rest] = Cut(path, '.');
    at = at->is_object() ? at->get_object().if_contains(key) : nullptr;
    path = rest;
  }
  return at;
}

std::string_view TextAt(const Json& root, std::string_view path) {
  const Json* found = Find(root, path);
  return found != nullptr && found->is_string() ? std::string_view(found->get_string()) : std::string_view();
}

int64_t IntegerAt(const Json& root, std::string_view path, int64_t fallback) {
  const Json* found = Find(root, path);
  if (found == nullptr) return fallback;
  boost::system::error_code inexact;
  const auto integer = found->to_number<int64_t>(inexact);
  return inexact ? fallback : integer;
}

bool FlagAt(const Json& root, std::string_view path, bool fallback) {
  const Json* found = Find(root, path);
  return found != nullptr && found->is_bool() ? found->get_bool() : fallback;
}

const JsonArray& ArrayAt(const Json& root, std::string_view path) {
  static const JsonArray none;
  const Json* found = Find(root, path);
  return found != nullptr && found->is_array() ? found->get_array() : none;
}

}  // namespace skiff::api
