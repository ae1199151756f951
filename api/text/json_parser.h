#pragma once

#include <map>
#include <string>
#include <string_view>

#include "api/json.h"
#include "api/text/field_path.h"

namespace skiff::api {

// The line of each field, by path.
using FieldLines = std::map<std::string, int, std::less<>>;

// What a reader of JSON or YAML reports beside the value. Null asks for nothing.
struct ReadOptions {
  FieldWarnings* warnings = nullptr;
  FieldLines* lines = nullptr;
  int first_line = 1;  // Of the text within its file.
};

// Boost's parser neither reports repeated keys nor rounds every number correctly, so skiff has its own.
class JsonParser {
 public:
  JsonParser(std::string_view text, ReadOptions options) : text_(text), options_(options), line_(options.first_line) {}

  // The next value, allocated as `into` is.
  Result<> Read(Json& into);
  // The same for a text that holds nothing else.
  Result<> ReadAll(Json& into);

  // Skips white space.
  bool AtEnd();
  size_t offset() const { return at_; }
  int line() const { return line_; }

 private:
  bool ReadValue(Json& into, const FieldPath& path, int depth);
  bool ReadObject(JsonObject& into, const FieldPath& path, int depth);
  bool ReadArray(JsonArray& into, const FieldPath& path, int depth);
  bool ReadString(std::string_view& into);
  bool ReadEscape();
  bool ReadHex(char32_t& unit);
  bool ReadNumber(Json& into);
  bool SkipDigits();
  bool Take(char expected);
  bool TakeWord(std::string_view word);
  char Peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  void RecordLine(const FieldPath& path);
  bool Expected(std::string_view what);
  bool Stop(std::string why);
  Error Failure() const;

  std::string_view text_;
  ReadOptions options_;
  size_t at_ = 0;
  int line_;
  size_t line_start_ = 0;
  std::string unescaped_;
  std::string problem_;
};

}  // namespace skiff::api
