#include "api/text/manifest.h"

#include <algorithm>

#include "api/text/file_encoding.h"
#include "api/text/json_parser.h"
#include "api/text/yaml_reader.h"
#include "base/text.h"

namespace skiff::api {
namespace {

struct FileSection {
  std::string text;
  int first_line = 1;
};

// Cuts at each `---`, so that a mistake on one side of it cannot reach the other.
std::vector<FileSection> SplitAtDocumentMarkers(std::string_view text) {
  std::vector<FileSection> sections(1);
  bool after_directive = false;
  int number = 0;
  for (std::string_view line : Split(text, '\n')) {
    ++number;
    // Files joined end to end keep their byte-order marks.
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    const bool marker = line.starts_with("---") && Trim(line.substr(3, 1)).empty();
    const bool directive = line.starts_with("%YAML ") || line.starts_with("%TAG ");
    if ((marker || directive) && !after_directive) {
      sections.push_back({"", number});
      if (Trim(line) == "---") line = {};
    } else if (number > 1) {
      sections.back().text += '\n';
    }
    after_directive = directive || (after_directive && !marker);
    sections.back().text += line;
  }
  for (size_t index = 0; index + 1 < sections.size(); ++index) sections[index].text += '\n';
  // kubectl reads by lines, and so ends the last one too.
  if (!text.ends_with('\n')) sections.back().text += '\n';
  return sections;
}

// After a mistake, goes on at the next line that starts with a brace.
std::vector<Document> ReadJsonStream(std::string_view text, int line) {
  std::vector<Document> documents;
  while (true) {
    Document document;
    JsonParser parser(text, {&document.warnings, &document.lines, line});
    if (parser.AtEnd()) return documents;
    document.line = parser.line();
    const size_t start = parser.offset();
    size_t end = 0;
    if (const Result<> read = parser.Read(*document.object); read.ok()) {
      end = parser.offset();
    } else {
      document.object = read.error();
      end = std::min(text.find("\n{", start), text.size());
    }
    line += static_cast<int>(std::ranges::count(text.substr(0, end), '\n'));
    text.remove_prefix(end);
    documents.push_back(std::move(document));
  }
}

std::vector<Document> ReadSection(const FileSection& section) {
  const auto all_good = [](const std::vector<Document>& documents) {
    return std::ranges::all_of(documents, [](const Document& document) { return document.object.ok(); });
  };
  const std::string_view content = Trim(section.text);
  if (!content.starts_with('{')) return ReadYamlDocuments(section.text, section.first_line, true);
  std::vector<Document> as_json = ReadJsonStream(section.text, section.first_line);
  if (all_good(as_json)) return as_json;
  std::vector<Document> as_yaml = ReadYamlDocuments(section.text, section.first_line, true);
  return all_good(as_yaml) || !Trim(content.substr(1)).starts_with('"') ? std::move(as_yaml) : std::move(as_json);
}

// Takes one item out of a list, with the lines and warnings that are its own.
Document TakeListItem(Document& list, size_t index) {
  const std::string path = fmt::format("items[{}]", index);
  Document item = {.line = list.LineOf(path), .object = std::move(list.object->at("items").at(index))};
  const std::string prefix = path + ".";
  for (auto at = list.lines.lower_bound(prefix); at != list.lines.end() && at->first.starts_with(prefix); ++at) {
    item.lines.emplace(at->first.substr(prefix.size()), at->second);
  }
  for (std::string warning : list.warnings) {
    const size_t at = warning.find('"') + 1;
    if (warning.compare(at, prefix.size(), prefix) == 0) item.warnings.push_back(warning.erase(at, prefix.size()));
  }
  // The items of a PodList and its like leave their type to the list.
  const std::string_view list_kind = TextAt(*list.object, "kind");
  if (JsonObject* object = item.object->if_object(); object != nullptr && list_kind != "List") {
    object->emplace("apiVersion", TextAt(*list.object, "apiVersion"));
    object->emplace("kind", list_kind.substr(0, list_kind.size() - 4));
  }
  return item;
}

void AddFlattened(Document document, std::vector<Document>& out) {
  if (document.object.ok() && !document.object->is_object()) {
    document.object = Fail(Reason::kBadRequest, "the document at line {} is {}, not an object", document.line,
                           DescribeJsonKind(*document.object));
  }
  if (document.object.ok() && TextAt(*document.object, "kind").ends_with("List")) {
    const Json* items = Find(*document.object, "items");
    if (items != nullptr && (items->is_array() || items->is_null())) {
      const size_t count = ArrayAt(*document.object, "items").size();
      for (size_t index = 0; index < count; ++index) AddFlattened(TakeListItem(document, index), out);
      return;
    }
  }
  out.push_back(std::move(document));
}

// Whether the rest of a path starts with this step, whole. If so, it is taken off.
bool TakePathStep(std::string_view& path, std::string_view step) {
  if (!path.starts_with(step)) return false;
  if (path.size() > step.size() && path[step.size()] != '.' && path[step.size()] != '[') return false;
  path.remove_prefix(step.size());
  return true;
}

// Keys may hold dots, so the longest one that fits is meant.
const Json* FollowPathKey(const JsonObject& object, std::string_view& path, std::string& followed) {
  const boost::json::key_value_pair* best = nullptr;
  std::string_view best_rest = path;
  for (const auto& member : object) {
    const std::string key(member.key());
    std::string_view rest = path.substr(path.starts_with('.') ? 1 : 0);
    if ((TakePathStep(rest, key) || TakePathStep(rest, "[" + key + "]")) && rest.size() < best_rest.size()) {
      best = &member;
      best_rest = rest;
    }
  }
  if (best == nullptr) return nullptr;
  path = best_rest;
  if (!followed.empty()) followed += '.';
  followed += best->key();
  return &best->value();
}

// Whether an element is the one that `name="app"` or `="value"` picks. A key that it leaves out has its default.
bool ElementFitsKeys(const Json& element, std::string_view keys) {
  bool any = false;
  for (const std::string_view key : Split(keys, ',')) {
    const auto [name, text] = Cut(key, '=');
    const Json* value = Find(element, name);
    if (value != nullptr && JsonText(*value) != text) return false;
    any = any || value != nullptr;
  }
  return any;
}

const Json* FollowPathIndex(const JsonArray& array, std::string_view& path, std::string& followed) {
  if (!path.starts_with('[')) return nullptr;
  const auto [inside, rest] = Cut(path.substr(1), ']');
  size_t index = ParseInteger<size_t>(inside).value_or(array.size());
  for (size_t at = 0; at < array.size() && index >= array.size(); ++at) {
    if (ElementFitsKeys(array[at], inside)) index = at;
  }
  if (index >= array.size()) return nullptr;
  path = rest;
  followed += fmt::format("[{}]", index);
  return &array[index];
}

}  // namespace

int Document::LineOf(std::string_view path) const {
  int nearest = line;
  std::string followed;
  for (const Json* at = object.ok() ? &*object : nullptr; at != nullptr && at->is_structured() && !path.empty();) {
    at = at->is_object() ? FollowPathKey(at->get_object(), path, followed)
                         : FollowPathIndex(at->get_array(), path, followed);
    if (const auto found = lines.find(followed); found != lines.end()) nearest = found->second;
  }
  return nearest;
}

std::vector<Document> ReadManifest(std::string_view file) {
  std::vector<Document> documents;
  std::string converted;
  const Result<std::string_view> text = DecodeSavedText(file, converted);
  if (!text.ok()) {
    documents.push_back({.object = text.error()});
    return documents;
  }
  for (const FileSection& section : SplitAtDocumentMarkers(*text)) {
    for (Document& document : ReadSection(section)) AddFlattened(std::move(document), documents);
  }
  return documents;
}

}  // namespace skiff::api
