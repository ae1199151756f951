#include "explore/analysis/masks.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "api/codec.h"
#include "api/object.h"
#include "base/text.h"

namespace skiff::explore {
namespace {

// A member of any object whose value counts writes, or is the server's to choose.
bool IsMaskedMember(std::string_view key) {
  const std::string lower = Lower(key);
  constexpr std::string_view kEndings[] = {"generation",
                                           "resourceversion",
                                           "resource-version",
                                           "nodeport",
                                           "deployment.kubernetes.io/revision",
                                           "deployment.kubernetes.io/revision-history"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return lower.ends_with(ending); });
}

// The object as it is compared: a Deployment has no status, and a Secret's data is text that masks can reach into.
api::Json ComparedJson(std::string_view resource, const Object& object) {
  api::Json json = api::ToJson(object.type, api::WithoutManagedFields(*object.bytes));
  api::JsonObject& members = json.as_object();
  if (resource == "deployments.apps") members.erase("status");
  if (api::Json* data = members.if_contains("data"); object.confidential && data != nullptr && data->is_object()) {
    for (auto& entry : data->get_object()) {
      const std::optional<std::string> text = DecodeBase64(entry.value().as_string());
      if (text && IsUtf8(*text)) entry.value() = *text;
    }
  }
  return json;
}

void ReplaceWord(std::string& text, const std::string& word, const std::string& replacement) {
  const auto continues_word = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if ((at > 0 && continues_word(at - 1)) || continues_word(at + word.size())) continue;
    text.replace(at, word.size(), replacement);
    at += replacement.size() - 1;
  }
}

class Flattener {
 public:
  Flattener(const Aliases& aliases, Fields& fields) : aliases_(aliases), fields_(fields) {}

  void Add(const api::Json& value) {
    if (const api::JsonObject* members = value.if_object()) {
      for (const auto& member : *members) {
        if (!IsMaskedMember(member.key())) AddBelow("." + Masked(member.key()), member.value());
      }
    } else if (const api::JsonArray* elements = value.if_array()) {
      for (const api::Json& element : *elements) {
        const std::string_view name = api::TextAt(element, "name");
        AddBelow("[" + Masked(name.empty() ? api::TextAt(element, "type") : name) + "]", element);
      }
    } else if (!value.is_null()) {
      fields_[path_].insert(api::JsonText(value.is_string() ? api::Json(Masked(value.get_string())) : value));
    }
  }

 private:
  std::string Masked(std::string_view text) const { return MaskText(std::string(text), aliases_); }

  void AddBelow(std::string step, const api::Json& value) {
    path_.push_back(std::move(step));
    Add(value);
    path_.pop_back();
  }

  const Aliases& aliases_;
  Fields& fields_;
  Path path_;
};

}  // namespace

bool IsBookkeeping(std::string_view resource) { return resource == "events" || resource == kLeases; }

void AddAliases(const Object& object, Aliases& aliases) {
  constexpr size_t kSuffixLength = 5;
  constexpr size_t kMaxPrefixLength = 63 - kSuffixLength;
  const api::Json json = api::ToJson(object.type, api::WithoutManagedFields(*object.bytes));
  const std::string_view name = api::TextAt(json, "metadata.name");
  const std::string_view prefix = api::TextAt(json, "metadata.generateName").substr(0, kMaxPrefixLength);
  if (!prefix.empty() && name.starts_with(prefix) && name.size() == prefix.size() + kSuffixLength) {
    aliases.emplace(name, std::string(prefix) + "*");
  }
  for (const std::string_view path : {"spec.clusterIP", "status.podIP"}) {
    const std::string_view address = api::TextAt(json, path);
    if (!address.empty() && address != "None") aliases.emplace(address, "<address>");
  }
}

std::string MaskText(std::string text, const Aliases& aliases) {
  static const LazyRE2 kUid = {"[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"};
  static const LazyRE2 kTime = {R"(\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[-+]\d\d:\d\d)?)"};
  for (const auto& [word, alias] : aliases) ReplaceWord(text, word, alias);
  if (Contains(text, '-')) {
    RE2::GlobalReplace(&text, *kUid, "<uid>");
    RE2::GlobalReplace(&text, *kTime, "<time>");
  }
  return text;
}

std::string PathText(const Path& path) { return fmt::format("{}", fmt::join(path, "")).substr(1); }

void AddFields(std::string_view resource, const Object& object, const Aliases& aliases, Fields& fields) {
  if (object.bytes) Flattener(aliases, fields).Add(ComparedJson(resource, object));
}

Fields FieldsOf(std::string_view resource, const Object& object, const Aliases& aliases) {
  Fields fields;
  AddFields(resource, object, aliases, fields);
  return fields;
}

std::string ValuesText(const Fields& fields, const Path& path, bool confidential) {
  constexpr size_t kMaxCharacters = 120;
  const auto found = fields.find(path);
  if (found == fields.end()) return "";
  if (confidential) return "(withheld)";
  const std::string text = fmt::format("{}", fmt::join(found->second, ", "));
  const size_t end = OffsetOfCodePoint(text, kMaxCharacters);
  return end == text.size() ? text : text.substr(0, end) + "...";
}

}  // namespace skiff::explore
