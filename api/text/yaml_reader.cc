#include "api/text/yaml_reader.h"

#include <re2/re2.h>
#include <yaml.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "api/text/file_encoding.h"
#include "api/text/yaml.h"
#include "api/text/yaml_dialect.h"
#include "base/re2_view.h"
#include "base/text.h"

namespace skiff::api {
namespace {

std::string_view YamlChars(const yaml_char_t* text) {
  return text == nullptr ? std::string_view() : reinterpret_cast<const char*>(text);
}

// What may be wrong with a line that looks right.
std::string_view InvisibleCause(std::string_view line) {
  const size_t content = line.find_first_not_of(' ');
  if (content != std::string_view::npos && line[content] == '\t') return " (YAML is indented with spaces, not tabs)";
  return line.find("\u00a0") != std::string_view::npos ? " (the line has a no-break space)" : "";
}

// Builds JSON from libyaml's events. Each Read function starts at its node's first event and ends at its last.
class YamlReader {
 public:
  YamlReader(std::string_view text, int first_line) : masked_(text), text_(masked_.text()), first_line_(first_line) {
    if (yaml_parser_initialize(&parser_) == 0) Fatal("out of memory");
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()), text_.size());
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // Null for an empty document, and after the last one.
  Result<Json> ReadDocument(Document& document, bool with_lines) {
    options_ = {&document.warnings, with_lines ? &document.lines : nullptr};
    anchors_.clear();
    document.line = Line();
    do {
      SKIFF_TRY(Advance());
      if (ended()) return Json();
    } while (event_.type != YAML_DOCUMENT_START_EVENT);
    SKIFF_TRY(Advance());
    document.line = Line();
    Json value = SKIFF_TRY(ReadNode(FieldPath(), 0));
    SKIFF_TRY(Advance());
    return value;
  }

  bool ended() const { return event_.type == YAML_STREAM_END_EVENT; }

 private:
  struct Anchored {
    Json value;
    size_t bytes = 0;
    int depth = 0;
  };

  int Line() const { return first_line_ + static_cast<int>(event_.start_mark.line); }

  Error Mistake(std::string_view why) const {
    return Fail(Reason::kBadRequest, "invalid YAML at line {}: {}", Line(), why);
  }

  void TrackFlowDepth() {
    const yaml_event_type_t type = event_.type;
    if ((type == YAML_SEQUENCE_START_EVENT && event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE) ||
        (type == YAML_MAPPING_START_EVENT && event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE)) {
      ++flow_depth_;
    }
    if ((type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT) && flow_depth_ > 0) --flow_depth_;
  }

  Result<> Advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) {
      TrackFlowDepth();
      return {};
    }
    size_t line = parser_.problem_mark.line;
    if (parser_.error == YAML_READER_ERROR) line = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n');
    Error error = Fail(Reason::kBadRequest, "invalid YAML at line {}: {}", first_line_ + line,
                       parser_.problem != nullptr ? parser_.problem : "out of memory");
    if (parser_.context != nullptr && parser_.context_mark.line != line) {
      error.message += fmt::format(", {} from line {}", parser_.context, first_line_ + parser_.context_mark.line);
    }
    const std::vector<std::string_view> lines = Split(text_, '\n');
    if (line < lines.size()) error.message += InvisibleCause(lines[line]);
    return error;
  }

  Result<Json> ReadNode(const FieldPath& path, int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return ReadAlias(depth);
    const bool scalar = event_.type == YAML_SCALAR_EVENT;
    const bool mapping = event_.type == YAML_MAPPING_START_EVENT;
    if (!scalar && depth == kMaxJsonDepth) return TooDeep();
    const std::string anchor(YamlChars(scalar    ? event_.data.scalar.anchor
                                       : mapping ? event_.data.mapping_start.anchor
                                                 : event_.data.sequence_start.anchor));
    const size_t bytes_before = bytes_;
    bytes_ += sizeof(Json) + (scalar ? event_.data.scalar.length : 0);
    Json value = SKIFF_TRY(scalar ? ReadScalar() : mapping ? ReadMapping(path, depth) : ReadSequence(path, depth));
    if (!anchor.empty()) {
      SKIFF_TRY(ChargeForCopy(bytes_ - bytes_before));
      anchors_[anchor] = {value, bytes_ - bytes_before, JsonDepth(value)};
    }
    return value;
  }

  Error TooDeep() const { return Mistake(fmt::format("nested more than {} levels deep", kMaxJsonDepth)); }

  Result<> ChargeForCopy(size_t bytes) {
    copied_ += bytes;
    if (copied_ > kMaxAliasBytes) return Mistake(fmt::format("aliases expand to over {} MiB", kMaxAliasBytes >> 20));
    return {};
  }

  Result<Json> ReadAlias(int depth) {
    const std::string name(YamlChars(event_.data.alias.anchor));
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) return Mistake(fmt::format("unknown anchor '{}'", name));
    if (depth + found->second.depth > kMaxJsonDepth) return TooDeep();
    SKIFF_TRY(ChargeForCopy(found->second.bytes));
    bytes_ += found->second.bytes;
    return found->second.value;
  }

  std::string_view ScalarText() const {
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  Result<Json> ReadScalar() const {
    static const LazyRE2 kTimestamp = {R"(\d{4}-\d\d?-\d\d?([Tt ]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)?)?)"};
    const std::string unmasked = masked_.Unmask(ScalarText());
    const std::string_view text = unmasked;
    const std::string_view tag = YamlChars(event_.data.scalar.tag);
    if (flow_depth_ > 0 && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && Contains(text, '?')) {
      return Mistake("within [] or {}, a value that has a ? must be quoted");
    }
    if (tag == YAML_TIMESTAMP_TAG && !RE2::FullMatch(Re2View(unmasked), *kTimestamp))
      return Mistake("the value is no !!timestamp");
    if (tag == "tag:yaml.org,2002:binary") {
      const std::optional<std::string> bytes = DecodeBase64(text);
      if (!bytes) return Mistake("a !!binary value is not base64");
      return Json(boost::json::string_view(WellFormed(*bytes)));
    }
    const bool typed = tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG || tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    if (!typed && (!tag.empty() || event_.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)) {
      return Json(boost::json::string_view(text));
    }
    Json value = ResolvePlainScalar(text);
    if (value.is_double() && !std::isfinite(value.get_double())) return Mistake(fmt::format("JSON has no {}", text));
    const bool fits = tag == YAML_BOOL_TAG   ? value.is_bool()
                      : tag == YAML_NULL_TAG ? value.is_null()
                                             : value.is_int64() || (value.is_number() && tag != YAML_INT_TAG);
    if (typed && !fits) return Mistake(fmt::format("the value is no !!{}", tag.substr(tag.rfind(':') + 1)));
    return value;
  }

  Result<Json> ReadSequence(const FieldPath& path, int depth) {
    JsonArray array;
    for (SKIFF_TRY(Advance()); event_.type != YAML_SEQUENCE_END_EVENT;) {
      const FieldPath here = path.Index(array.size());
      RecordLine(here, Line());
      array.push_back(SKIFF_TRY(ReadNode(here, depth + 1)));
      SKIFF_TRY(Advance());
    }
    return Json(std::move(array));
  }

  Result<Json> ReadMapping(const FieldPath& path, int depth) {
    JsonObject object;
    std::set<std::string> merged;  // Keys that may be given again without being duplicates.
    for (SKIFF_TRY(Advance()); event_.type != YAML_MAPPING_END_EVENT;) {
      const bool merge = event_.type == YAML_SCALAR_EVENT && event_.data.scalar.plain_implicit && ScalarText() == "<<";
      const int line = Line();
      const std::string key = SKIFF_TRY(ReadKey(path, depth + 1));
      SKIFF_TRY(Advance());
      const FieldPath here = path.Key(key);
      Json value = SKIFF_TRY(ReadNode(merge ? path : here, depth + 1));
      if (merge) {
        SKIFF_TRY(Merge(value, object, merged));
      } else {
        RecordLine(here, line);
        const bool fresh = object.insert_or_assign(key, std::move(value)).second;
        if (!fresh && merged.erase(key) == 0) here.Warn(options_.warnings, "duplicate");
      }
      SKIFF_TRY(Advance());
    }
    return Json(std::move(object));
  }

  Result<std::string> ReadKey(const FieldPath& path, int depth) {
    const Json key = SKIFF_TRY(ReadNode(path, depth));
    if (key.is_structured() || key.is_null()) return Mistake(fmt::format("a key cannot be {}", DescribeJsonKind(key)));
    // As in Kubernetes, which keeps only the digits of a 32-bit float.
    if (key.is_double()) return fmt::format("{}", static_cast<float>(key.get_double()));
    return key.is_string() ? std::string(key.get_string()) : JsonText(key);
  }

  // As in kubectl, a merge overrides the keys before it, and of several mappings the first wins.
  Result<> Merge(Json& source, JsonObject& into, std::set<std::string>& merged) const {
    JsonArray sources;
    if (source.is_array()) {
      sources = std::move(source.get_array());
    } else {
      sources.push_back(std::move(source));
    }
    for (auto each = sources.rbegin(); each != sources.rend(); ++each) {
      if (!each->is_object()) return Mistake("<< takes a mapping or a list of mappings");
      for (auto& member : each->get_object()) {
        into.insert_or_assign(member.key(), std::move(member.value()));
        merged.emplace(member.key());
      }
    }
    return {};
  }

  void RecordLine(const FieldPath& path, int line) const {
    if (options_.lines != nullptr) (*options_.lines)[path.Text()] = line;
  }

  MaskedYaml masked_;
  std::string_view text_;
  int first_line_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  ReadOptions options_;
  std::map<std::string, Anchored> anchors_;
  size_t bytes_ = 0;  // Roughly the memory of the values read so far.
  size_t copied_ = 0;
  int flow_depth_ = 0;
};

}  // namespace

std::vector<Document> ReadYamlDocuments(std::string_view text, int first_line, bool with_lines) {
  std::vector<Document> documents;
  if (text.empty()) return documents;
  for (YamlReader reader(text, first_line); !reader.ended();) {
    Document& document = documents.emplace_back();
    document.object = reader.ReadDocument(document, with_lines);
    if (!document.object.ok()) break;
    if (document.object->is_null()) documents.pop_back();
  }
  return documents;
}

Result<Json> ParseYamlBody(std::string_view body, FieldWarnings* warnings) {
  std::vector<Document> documents = ReadYamlDocuments(body, 1, false);
  if (documents.empty()) return Json();
  if (warnings != nullptr) {
    warnings->insert(warnings->end(), documents[0].warnings.begin(), documents[0].warnings.end());
    if (documents.size() > 1) {
      warnings->push_back(fmt::format("only the first document is read, not the one at line {}", documents[1].line));
    }
  }
  return std::move(documents[0].object);
}

Result<Json> ParseJsonOrYaml(std::string_view text, FieldWarnings* warnings) {
  const std::string_view content = Trim(text);
  if (!content.starts_with('{')) return ParseYamlBody(text, warnings);
  FieldWarnings found;
  Result<Json> json = ParseJson(text, &found);
  if (json.ok()) {
    if (warnings != nullptr) warnings->insert(warnings->end(), found.begin(), found.end());
    return json;
  }
  Result<Json> yaml = ParseYamlBody(text, warnings);
  const bool meant_as_json = Trim(content.substr(1)).starts_with('"');
  return yaml.ok() || !meant_as_json ? std::move(yaml) : std::move(json);
}

Result<Json> ParseYaml(std::string_view file, FieldWarnings* warnings) {
  std::string converted;
  return ParseJsonOrYaml(SKIFF_TRY(DecodeSavedText(file, converted)), warnings);
}

}  // namespace skiff::api
