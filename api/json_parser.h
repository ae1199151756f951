#pragma once

#include <map>
#include <string>
#include <string_view>

#include "api/json.h"
#include "api/trail.h"

namespace skiff::api {

// The line of each field, by path.
using FieldLines = std::map<std::string, int, std::less<>>;

// What a reader of JSON or YAML reports beside the value. Null asks for nothing.
struct ReadNotes {
  Lapses* lapses = nullptr;
  FieldLines* lines = nullptr;
  int first_line = 1;  // Of the text within its file.
};

// Boost's parser neither reports repeated keys nor rounds every number correctly, so skiff has its own.
class JsonParser {
 public:
  JsonParser(std::string_view text, ReadNotes notes) : text_(text), notes_(notes), line_(notes.first_line) {}

  // The next value, allocated as `into` is.
  Result<> Read(Json& into);
  // The same for a text that holds nothing else.
  Result<> ReadAll(Json& into);

  // Skips white space.
  bool AtEnd();
  size_t offset() const { return at_; }
  int line() const { return line_; }

 private:
  bool ReadValue(Json& into, const Trail& trail, int depth);
  bool ReadObject(JsonObject& into, const Trail& trail, int depth);
  bool ReadArray(JsonArray& into, const Trail& trail, int depth);
  bool ReadString(std::string_view& into);
  bool ReadEscape();
  bool ReadHex(char32_t& unit);
  bool ReadNumber(Json& into);
  bool SkipDigits();
  bool Take(char expected);
  bool TakeWord(std::string_view word);
  char Peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  void NoteLine(const Trail& trail);
  bool Expected(std::string_view what);
  bool Stop(std::string why);
  Error Failure() const;

  std::string_view text_;
  ReadNotes notes_;
  size_t at_ = 0;
  int line_;
  size_t line_start_ = 0;
  std::string unescaped_;
  std::string problem_;
};

}  // namespace skiff::api
