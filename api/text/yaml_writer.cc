#include <yaml.h>

#include <algorithm>
#include <vector>

#include "api/text/yaml.h"
#include "api/text/yaml_reader.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// Other readers take 2024-01-31 for a date and 12:30 for a number in base 60.
bool LooksLikeDateOrClock(std::string_view text) {
  const size_t digits = text.find_first_not_of("0123456789");
  if (digits == 0 || digits == std::string_view::npos) return false;
  if (text[digits] == ':') return text.find_first_not_of("0123456789:._") == std::string_view::npos;
  return digits == 4 && text[digits] == '-' && text.find_first_not_of("0123456789-+:.TtZ ") == std::string_view::npos;
}

class YamlWriter {
 public:
  explicit YamlWriter(std::string& out) {
    if (yaml_emitter_initialize(&emitter_) == 0) Fatal("out of memory");
    yaml_emitter_set_unicode(&emitter_, 1);
    const auto append = [](void* text, unsigned char* bytes, size_t size) {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &out);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  void WriteDocument(const Json& value) {
    Emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    Emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    Write(value);
    Emit(yaml_document_end_event_initialize(&event_, 1));
    yaml_emitter_flush(&emitter_);
  }

 private:
  void Emit(int initialized) {
    if (initialized == 0 || yaml_emitter_emit(&emitter_, &event_) == 0) Fatal("libyaml could not write a value");
  }

  void Write(const Json& value) {
    if (const JsonObject* object = value.if_object()) {
      WriteMapping(*object);
    } else if (const JsonArray* array = value.if_array()) {
      Emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE));
      for (const Json& element : *array) Write(element);
      Emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.is_string()) {
      WriteString(value.get_string());
    } else {
      WriteScalar(JsonText(value), YAML_PLAIN_SCALAR_STYLE);
    }
  }

  void WriteMapping(const JsonObject& object) {
    std::vector<const boost::json::key_value_pair*> members;
    for (const auto& member : object) members.push_back(&member);
    std::ranges::sort(members, [](auto* a, auto* b) { return a->key() < b->key(); });
    Emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE));
    for (const auto* member : members) {
      WriteString(member->key());
      Write(member->value());
    }
    Emit(yaml_mapping_end_event_initialize(&event_));
  }

  void WriteString(std::string_view text) {
    const bool ambiguous = !ResolvePlainScalar(text).is_string() || text == "<<" || LooksLikeDateOrClock(text);
    WriteScalar(WellFormed(text), ambiguous                                   ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                  : text.find('\n') != std::string_view::npos ? YAML_LITERAL_SCALAR_STYLE
                                                                              : YAML_PLAIN_SCALAR_STYLE);
  }

  // libyaml falls back on quotes where the style cannot hold the text.
  void WriteScalar(const std::string& text, yaml_scalar_style_t style) {
    Emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.c_str()),
                                      static_cast<int>(text.size()), 1, 1, style));
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
};

}  // namespace

std::string YamlText(const Json& value) {
  std::string out;
  YamlWriter(out).WriteDocument(value);
  return out;
}

}  // namespace skiff::api
