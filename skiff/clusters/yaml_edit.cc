#include "skiff/clusters/yaml_edit.h"

#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "api/text/yaml.h"
#include "api/text/yaml_reader.h"
#include "base/text.h"

namespace skiff::clusters {
namespace {

size_t IndentOf(std::string_view line) { return line.find_first_not_of(' '); }
bool IsCommentLine(std::string_view line) { return Trim(line).starts_with('#'); }
bool StartsListItem(std::string_view line) { return Trim(line) == "-" || Trim(line).starts_with("- "); }

// A file's lines, each with its line break. They keep their numbers: what is added goes into a neighbour.
class YamlLines {
 public:
  explicit YamlLines(std::string_view text) : break_(Cut(text, '\n').first.ends_with('\r') ? "\r\n" : "\n") {
    for (const std::string_view line : Split(text, '\n')) original_.push_back(std::string(line) + '\n');
    if (text.ends_with('\n')) {
      original_.pop_back();
    } else if (!text.empty()) {
      original_.back().replace(original_.back().size() - 1, 1, break_);
    }
    edited_ = original_;
  }

  size_t size() const { return original_.size(); }
  std::string Text() const { return fmt::format("{}{}", fmt::join(edited_, ""), appended_); }

  void Append(std::string_view key, const api::Json& value) { appended_ += Written(api::JsonObject{{key, value}}, 0); }

  // The key is on the line `at`.
  void Change(size_t at, std::string_view key, const api::Json& before, const api::Json& after) {
    const size_t end = EndOfValue(at);
    const std::vector<size_t> items = ItemsBetween(at, end);
    if (before.is_array() && after.is_array() && !after.get_array().empty() && !items.empty() &&
        items.size() == before.get_array().size()) {
      return ChangeItems(items, end, before.get_array(), after.get_array());
    }
    std::string written = Written(api::JsonObject{{key, after}}, IndentOf(original_[at]));
    const std::string& line = original_[at];
    if (const size_t comment = line.find(" #"); comment != std::string::npos) {
      const size_t start = line.find_last_not_of(' ', comment) + 1;
      written.insert(written.find(break_), line.substr(start, line.find_first_of("\r\n") - start));
    }
    Replace(at, end, written);
  }

 private:
  std::string Written(const api::Json& value, size_t indent) const {
    const std::string text = api::YamlText(value);
    std::string out;
    for (const std::string_view line : Split(Trim(text), '\n')) out.append(indent, ' ').append(line).append(break_);
    return out;
  }

  // The line after the last that belongs to the key or list item on the line `at`.
  size_t EndOfValue(size_t at) const {
    const size_t indent = IndentOf(original_[at]);
    size_t end = at + 1;
    for (size_t i = end; i < original_.size(); ++i) {
      const std::string& line = original_[i];
      // Further in, what looks like a comment may be a line of a block scalar.
      if (Trim(line).empty() || (IsCommentLine(line) && IndentOf(line) <= indent)) continue;
      const bool own_item = IndentOf(line) == indent && StartsListItem(line) && !StartsListItem(original_[at]);
      if (IndentOf(line) <= indent && !own_item) break;
      end = i + 1;
    }
    return end;
  }

  // The first line of each.
  std::vector<size_t> ItemsBetween(size_t key, size_t end) const {
    std::vector<size_t> items;
    for (size_t i = key + 1; i < end; i = StartsListItem(original_[i]) ? EndOfValue(i) : i + 1) {
      if (StartsListItem(original_[i])) items.push_back(i);
    }
    return items;
  }

  void ChangeItems(const std::vector<size_t>& items, size_t end, const api::JsonArray& before,
                   const api::JsonArray& after) {
    const size_t indent = IndentOf(original_[items.front()]);
    const auto* next = after.begin();
    for (size_t i = 0; i < items.size(); ++i) {
      if (next != after.end() && *next == before[i]) {
        ++next;
        continue;
      }
      const bool replaced = next != after.end() && std::find(before.begin() + i, before.end(), *next) == before.end();
      Replace(items[i], EndOfValue(items[i]), replaced ? Written(api::JsonArray(1, *next++), indent) : "");
    }
    if (next != after.end()) edited_[end - 1] += Written(api::JsonArray(next, after.end()), indent);
  }

  // Lines of comment stay.
  void Replace(size_t begin, size_t end, std::string text) {
    edited_[begin] = std::move(text);
    for (size_t i = begin + 1; i < end; ++i) {
      if (!IsCommentLine(original_[i])) edited_[i].clear();
    }
  }

  const std::string_view break_;
  std::vector<std::string> original_;
  std::vector<std::string> edited_;
  std::string appended_;
};

}  // namespace

std::optional<std::string> EditYaml(std::string_view text, const api::JsonObject& wanted) {
  std::vector<api::Document> documents = api::ReadYamlDocuments(text, 0, true);
  const api::Document read =
      documents.empty() ? api::Document{.object = api::Json(api::JsonObject())} : std::move(documents[0]);
  if (!read.object.ok() || !read.object->is_object()) return std::nullopt;
  YamlLines lines(text);
  for (const auto& member : wanted) {
    const std::string_view key = member.key();
    const api::Json* before = read.object->get_object().if_contains(key);
    const auto line = read.lines.find(key);
    if (before == nullptr) {
      lines.Append(key, member.value());
    } else if (*before != member.value() && line != read.lines.end() &&
               static_cast<size_t>(line->second) < lines.size()) {
      lines.Change(line->second, key, *before, member.value());
    }
  }
  std::string edited = lines.Text();
  if (api::ParseYamlBody(edited).value_or(nullptr) != api::Json(wanted)) return std::nullopt;
  return edited;
}

}  // namespace skiff::clusters
