#pragma once

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace skiff {

// Empty if the variable is not set.
inline std::string_view EnvironmentText(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline std::filesystem::path HomeFolder() {
  const std::string_view home = EnvironmentText("HOME");
  const passwd* account = home.empty() ? getpwuid(getuid()) : nullptr;
  return account != nullptr ? account->pw_dir : home;
}

}  // namespace skiff
