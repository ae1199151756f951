#include "api/text/yaml_dialect.h"

#include <fmt/format.h>

#include <cctype>

#include "base/text.h"

namespace skiff::api {
namespace {

constexpr std::string_view kMaskedCharacters = "/:,[]'";

bool IsAnyOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// Without ', which may close a string that the would-be tag is in.
bool IsTagCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || IsAnyOf(c, "-_;/?:@&=+$,.!~*()[]%");
}

}  // namespace

MaskedYaml::MaskedYaml(std::string_view text) : original_(text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return;  // UTF-16.
  size_t copied = 0;
  char before = '\n';  // The last that is not blank.
  bool in_tag = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    in_tag = in_tag ? IsTagCharacter(c)
                    : c == '!' && (IsAnyOf(before, "\n,[{") || (IsAnyOf(before, "-?:") && text[i - 1] == ' '));
    const bool escaped = i > 0 && text[i - 1] == '\\' && (c == '/' || c == '\'');
    const bool plain_colon =
        c == ':' && i + 1 < text.size() && IsAnyOf(text[i + 1], ",]}") && !IsAnyOf(before, "\n\"'[]{},?");
    if (escaped || plain_colon || (in_tag && IsAnyOf(c, ",[]"))) {
      if (mark_.empty()) mark_ = fmt::format("Z{:08x}", static_cast<uint32_t>(Fingerprint(text)));
      // A quote stays, since it may close a string. What comes before it is an escape that libyaml has.
      masked_.append(text.substr(copied, i - copied)).append(c == '\'' ? "/" : "").append(mark_);
      masked_ += static_cast<char>('0' + kMaskedCharacters.find(c));
      copied = c == '\'' ? i : i + 1;
    }
    if (c != ' ' && c != '\t') before = c;
  }
  if (!masked_.empty()) masked_ += text.substr(copied);
}

std::string MaskedYaml::Unmask(std::string_view scalar) const {
  std::string plain;
  for (size_t at = 0; !mark_.empty() && (at = scalar.find(mark_)) != std::string_view::npos;) {
    const size_t which = std::string_view("012345").find_first_of(scalar.substr(at + mark_.size(), 1));
    if (which == std::string_view::npos) break;
    plain += scalar.substr(0, at);
    if (kMaskedCharacters[which] != '\'') {
      plain += kMaskedCharacters[which];
    } else if (plain.ends_with('/')) {
      plain.pop_back();
    }
    scalar.remove_prefix(at + mark_.size() + 1);
  }
  return plain.append(scalar);
}

}  // namespace skiff::api
