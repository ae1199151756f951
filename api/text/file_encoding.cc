#include "api/text/file_encoding.h"

#include <utf8.h>

#include <boost/endian/conversion.hpp>

namespace skiff::api {

Result<std::string_view> DecodeSavedText(std::string_view bytes, std::string& storage) {
  // UTF-16 shows in its mark, or else in the zero half of the ASCII character that any manifest starts with.
  const bool little_endian = bytes.starts_with("\xff\xfe") || bytes.substr(0, 2).find('\0') == 1;
  if (little_endian || bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) {
    if (bytes.size() % 2 != 0) return Fail(Reason::kBadRequest, "the UTF-16 text ends in the middle of a character");
    const auto load = little_endian ? boost::endian::load_little_u16 : boost::endian::load_big_u16;
    std::u16string units;
    for (size_t at = 0; at < bytes.size(); at += 2) {
      units += static_cast<char16_t>(load(reinterpret_cast<const unsigned char*>(&bytes[at])));
    }
    try {
      bytes = storage = utf8::utf16to8(std::u16string_view(units));
    } catch (const utf8::exception&) {
      return Fail(Reason::kBadRequest, "the UTF-16 text is malformed: it has half a surrogate pair");
    }
  }
  return bytes.substr(utf8::starts_with_bom(bytes) ? 3 : 0);
}

}  // namespace skiff::api
