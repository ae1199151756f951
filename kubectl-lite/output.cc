#include "kubectl-lite/output.h"

#include <algorithm>
#include <map>

#include "api/codec.h"
#include "api/text/yaml.h"
#include "base/text.h"
#include "kubectl-lite/path_template.h"

namespace skiff::lite {
namespace {

void AppendPrettyJson(std::string& out, const api::Json& value, size_t depth) {
  const auto start_line = [&out](size_t level) { out += "\n" + std::string(4 * level, ' '); };
  if (value.is_object() && !value.get_object().empty()) {
    std::map<std::string_view, const api::Json*> members;
    for (const auto& member : value.get_object()) members.emplace(member.key(), &member.value());
    char separator = '{';
    for (const auto& [key, member] : members) {
      out += std::exchange(separator, ',');
      start_line(depth + 1);
      api::AppendJsonString(out, key);
      out += ": ";
      AppendPrettyJson(out, *member, depth + 1);
    }
    start_line(depth);
    out += '}';
  } else if (value.is_array() && !value.get_array().empty()) {
    char separator = '[';
    for (const api::Json& element : value.get_array()) {
      out += std::exchange(separator, ',');
      start_line(depth + 1);
      AppendPrettyJson(out, element, depth + 1);
    }
    start_line(depth);
    out += ']';
  } else {
    out += api::JsonText(value);
  }
}

}  // namespace

size_t TextWidth(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

std::string CellText(const api::Json& value) {
  if (value.is_null()) return "<none>";
  return value.is_string() ? std::string(value.get_string()) : api::SortedJsonText(value);
}

std::string PrettyJson(const api::Json& value) {
  std::string text;
  AppendPrettyJson(text, value, 0);
  return text + "\n";
}

std::string LabelsText(const api::StringMap& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : std::map<std::string, std::string>(labels.begin(), labels.end())) {
    pairs.push_back(fmt::format("{}={}", key, value));
  }
  return pairs.empty() ? "<none>" : fmt::format("{}", fmt::join(pairs, ","));
}

api::Json ShownJson(const Session& session, const Object& object) {
  const Arguments& arguments = session.arguments();
  if (arguments.On("show-managed-fields") || arguments.Text("output").starts_with("jsonpath=")) return object.ToJson();
  return api::ToJson(object.resource->type, api::WithoutManagedFields(*object.bytes));
}

Result<> PrintJson(Session& session, const api::Json& value) {
  const std::string output = session.arguments().Text("output");
  if (output.starts_with("jsonpath=")) {
    session.WriteForeign(SKIFF_TRY(FillPathTemplate(Cut(output, '=').second, value)));
  } else {
    session.WriteForeign(output == "yaml" ? api::YamlText(value) : PrettyJson(value));
  }
  return {};
}

Result<> Announce(Session& session, const Object& object, std::string_view outcome) {
  const std::string output = session.arguments().Text("output");
  if (output.empty()) {
    session.Print("{} {}{}\n", object.Name(), outcome, DryRunSuffix(session));
  } else if (output == "name") {
    session.Print("{}\n", object.Name());
  } else {
    if (output == "yaml") session.Separate("---\n");
    return PrintJson(session, ShownJson(session, object));
  }
  return {};
}

std::string_view DryRunSuffix(const Session& session) {
  if (!session.dry_run()) return "";
  return session.arguments().Text("dry-run") == "client" ? " (dry run)" : " (server dry run)";
}

}  // namespace skiff::lite
