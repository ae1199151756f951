#include "kubectl-lite/description.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace skiff::lite {

Description::Section::Section(Description& description, std::string_view heading) : description_(description) {
  description.lines_.push_back({description.depth_++, Printable(heading) + ":", ""});
}

void Description::Add(std::string_view label, std::string_view value) {
  std::string shown = Printable(label) + ":";
  while (value.ends_with('\n')) value.remove_suffix(1);
  for (const std::string_view line : Split(value.empty() ? "<none>" : value, '\n')) {
    lines_.push_back({depth_, std::exchange(shown, ""), Printable(line)});
  }
}

void Description::AddAt(std::string_view label, const api::Json& root, std::string_view path) {
  const api::Json* value = api::Find(root, path);
  if (value != nullptr && !value->is_null() && *value != api::JsonObject()) AddJson(label, *value);
}

void Description::AddJson(std::string_view label, const api::Json& value) {
  const auto is_plain = [](const api::Json& element) { return element.is_primitive(); };
  if (value.is_object() && !value.get_object().empty()) {
    const Section section(*this, label);
    for (const auto& member : value.get_object()) AddJson(member.key(), member.value());
  } else if (!value.is_array()) {
    Add(label, value.is_object() ? "" : CellText(value));
  } else if (const api::JsonArray& list = value.get_array(); std::all_of(list.begin(), list.end(), is_plain)) {
    std::string lines;
    for (const api::Json& element : list) lines += CellText(element) + "\n";
    Add(label, lines);
  } else {
    const Section section(*this, label);
    for (size_t i = 0; i < list.size(); ++i) AddJson(fmt::format("[{}]", i), list[i]);
  }
}

void Description::AddPairs(std::string_view label, const api::Json& root, std::string_view path,
                           std::string_view separator) {
  constexpr size_t kMaxValueLength = 120;
  std::string lines;
  if (const api::Json* pairs = api::Find(root, path); pairs != nullptr && pairs->is_object()) {
    for (const auto& pair : pairs->get_object()) {
      if (pair.key() == "kubectl.kubernetes.io/last-applied-configuration") continue;
      std::string value = Printable(CellText(pair.value()));
      if (value.size() > kMaxValueLength) value = WellFormed(value.substr(0, kMaxValueLength)) + "...";
      lines += fmt::format("{}{}{}\n", std::string_view(pair.key()), separator, value);
    }
  }
  Add(label, lines);
}

void Description::AddTable(std::string_view label, std::vector<std::vector<std::string>> rows) {
  if (rows.size() < 2) return Add(label, "");
  std::vector<std::string> rules;
  for (const std::string& heading : rows[0]) rules.emplace_back(heading.size(), '-');
  rows.insert(rows.begin() + 1, std::move(rules));
  Grid grid;
  for (std::vector<std::string>& row : rows) grid.Add(std::move(row));
  const Section section(*this, label);
  const std::string text = grid.Take();
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.empty()) lines_.push_back({depth_, std::string(line), ""});
  }
}

std::string Description::Text() const {
  std::string text;
  // The width of the labels in each section that is open.
  std::vector<size_t> widths;
  for (auto line = lines_.begin(); line != lines_.end(); ++line) {
    if (widths.size() <= line->depth) {
      size_t& width = widths.emplace_back();
      for (auto other = line; other != lines_.end() && other->depth >= line->depth; ++other) {
        if (other->depth == line->depth && !other->value.empty()) width = std::max(width, TextWidth(other->label));
      }
    }
    widths.resize(line->depth + 1);
    text += std::string(2 * line->depth, ' ') + line->label;
    if (!line->value.empty()) text += std::string(widths.back() - TextWidth(line->label) + 2, ' ') + line->value;
    text += '\n';
  }
  return text;
}

std::string LabelForKey(std::string_view key) {
  std::string label;
  for (size_t i = 0; i < key.size(); ++i) {
    const auto letter = static_cast<unsigned char>(key[i]);
    if (i > 0 && std::isupper(letter) != 0 && std::islower(static_cast<unsigned char>(key[i - 1])) != 0) label += ' ';
    label += static_cast<char>(i == 0 ? std::toupper(letter) : letter);
  }
  return label;
}

std::string ValueAt(const api::Json& root, std::string_view path, std::string_view fallback) {
  const api::Json* value = api::Find(root, path);
  return value == nullptr || value->is_null() ? std::string(fallback) : CellText(*value);
}

const api::Json& PartAt(const api::Json& root, std::string_view path) {
  static const api::Json nothing;
  const api::Json* found = api::Find(root, path);
  return found != nullptr ? *found : nothing;
}

std::string LinesFor(const api::Json& root, std::string_view path,
                     const std::function<std::string(const api::Json&)>& format) {
  std::string lines;
  for (const api::Json& element : api::ArrayAt(root, path)) lines += Printable(format(element)) + "\n";
  return lines;
}

void DescribeSelector(Description& description, const api::Json& object) {
  description.AddPairs("Selector", object, "spec.selector.matchLabels");
  description.AddAt("Selector Expressions", object, "spec.selector.matchExpressions");
}

void DescribeConditions(Description& description, const api::Json& object) {
  std::vector<std::vector<std::string>> rows = {{"Type", "Status", "Reason", "Message"}};
  for (const api::Json& condition : api::ArrayAt(object, "status.conditions")) {
    rows.push_back({ValueAt(condition, "type"), ValueAt(condition, "status"), ValueAt(condition, "reason"),
                    ValueAt(condition, "message")});
  }
  description.AddTable("Conditions", std::move(rows));
}

}  // namespace skiff::lite
