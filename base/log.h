#pragma once

#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/result.h"

// The process's log, on standard error. Control characters in a message are escaped, so users' text cannot forge
// a line or drive a terminal.
namespace skiff::log {

enum class Level { kDebug, kInfo, kWarning, kError, kOff };

// One of debug, info, warning (the default), error, off.
Result<> SetLevel(std::string_view name);
bool Enabled(Level level);
void Write(Level level, std::string_view message);

template <typename... Args>
void Debug(fmt::format_string<Args...> format, Args&&... args) {
  if (Enabled(Level::kDebug)) Write(Level::kDebug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Info(fmt::format_string<Args...> format, Args&&... args) {
  if (Enabled(Level::kInfo)) Write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Warning(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace skiff::log
