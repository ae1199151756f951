#pragma once

#include <span>
#include <string_view>

namespace skiff::lessons {

// A file that Embed.cmake compiled into the program.
struct EmbeddedFile {
  std::string_view name;  // Without its folder.
  std::string_view content;
};

// Sorted by name.
std::span<const EmbeddedFile> BuiltinLessonFiles();
std::span<const EmbeddedFile> ExerciseFiles();

}  // namespace skiff::lessons
