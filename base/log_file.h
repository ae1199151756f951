#pragma once

#include <filesystem>
#include <string_view>

#include "base/result.h"

// The process's log in a file. All of this is for the main thread.
namespace skiff::log {

// Once it is redirected to the file, the last words of a crash are there too.
enum class StandardError { kKept, kRedirected };

// From now on the log is appended to this file, which only its owner can read. When that is full it replaces
// OlderFile(path), and a new one begins.
Result<> CopyToFile(const std::filesystem::path& path, size_t max_bytes, StandardError standard_error);
std::filesystem::path OlderFile(const std::filesystem::path& path);

// A line for the file alone, whatever the level.
void NoteInFile(std::string_view message);

}  // namespace skiff::log
