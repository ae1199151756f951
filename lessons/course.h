#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "lessons/lesson.h"

namespace skiff::lessons {

struct Course {
  std::vector<Lesson> lessons;
  std::vector<Error> refused;  // One for each file that gave no lesson.

  // Those, and each lesson's doubts. All begin with the file, and its line and field where it has them.
  std::vector<std::string> Mistakes() const;
  // kNotFound lists the lessons there are, and the files that were refused.
  Result<Lesson> Find(std::string_view name) const;
};

// The built-in lessons, then those of the folder, if one is given, in the order of their files' names. One of the
// folder's replaces a built-in one of the same name. Fails only if the folder cannot be listed.
Result<Course> LoadCourse(const std::filesystem::path& folder);

}  // namespace skiff::lessons
