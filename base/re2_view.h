#pragma once

#include <re2/re2.h>

#include <string_view>

namespace skiff {

// On Debian 13, RE2 takes Abseil's own string view, to which the standard one does not convert.
inline re2::StringPiece Re2View(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace skiff
