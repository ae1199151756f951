#include "lessons/course.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "base/file.h"
#include "base/text.h"
#include "lessons/embedded.h"

namespace skiff::lessons {
namespace {

constexpr uintmax_t kMaxLessonBytes = 1 << 20;

Result<std::vector<std::filesystem::path>> LessonFilesIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::filesystem::path& file = entry->path();
    const std::string extension = Lower(file.extension().native());
    if (!file.filename().native().starts_with('.') && (extension == ".yaml" || extension == ".yml"))
      files.push_back(file);
  }
  if (failure)
    return Fail(Reason::kBadRequest, "cannot read the lessons in {}: {}", folder.string(), failure.message());
  std::sort(files.begin(), files.end());
  return files;
}

Result<Lesson> ReadLesson(const std::filesystem::path& file) {
  std::error_code unreadable;
  if (std::filesystem::file_size(file, unreadable) > kMaxLessonBytes) {
    return Fail(Reason::kBadRequest, "{}: {}", file.string(),
                unreadable ? unreadable.message() : "a lesson must be a file of at most 1 MiB");
  }
  return ParseLesson(file.string(), SKIFF_TRY(ReadFile(file)));
}

}  // namespace

std::vector<std::string> Course::Mistakes() const {
  std::vector<std::string> mistakes;
  for (const Error& error : refused) mistakes.push_back(WellFormed(error.message));
  for (const Lesson& lesson : lessons) {
    for (const std::string& doubt : lesson.doubts) mistakes.push_back(WellFormed(doubt));
  }
  return mistakes;
}

Result<Lesson> Course::Find(std::string_view name) const {
  Result<Lesson> lesson = FindLesson(lessons, name);
  if (lesson.ok()) return lesson;
  Error missing = lesson.error();
  for (const Error& error : refused) missing.message += ". Not loaded: " + error.message;
  return missing;
}

Result<Course> LoadCourse(const std::filesystem::path& folder) {
  Course course;
  std::vector<Lesson>& lessons = course.lessons;
  for (const EmbeddedFile& file : BuiltinLessonFiles()) {
    Lesson lesson = SKIFF_TRY(ParseLesson(file.name, file.content));
    lessons.push_back(std::move(lesson));
  }
  if (folder.empty()) return course;

  std::map<std::string, std::string> file_of;
  const std::vector<std::filesystem::path> files = SKIFF_TRY(LessonFilesIn(folder));
  for (const std::filesystem::path& file : files) {
    Result<Lesson> lesson = ReadLesson(file);
    if (!lesson.ok()) {
      course.refused.push_back(lesson.error());
    } else if (const auto [first, fresh] = file_of.emplace(lesson->name, file.string()); !fresh) {
      course.refused.push_back(Fail(Reason::kBadRequest, "{}: this lesson and that of {} are both called \"{}\"",
                                    lesson->PlaceOf("name"), first->second, lesson->name));
    } else {
      const auto same = std::ranges::find(lessons, lesson->name, &Lesson::name);
      (same == lessons.end() ? lessons.emplace_back() : *same) = *std::move(lesson);
    }
  }
  return course;
}

Result<std::vector<Lesson>> LoadLessons(const std::filesystem::path& folder) {
  Course course = SKIFF_TRY(LoadCourse(folder));
  if (!course.refused.empty()) return course.refused.front();
  return std::move(course.lessons);
}

Result<Lesson> FindLesson(const std::vector<Lesson>& lessons, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Lesson& lesson : lessons) {
    if (lesson.name == name) return lesson;
    names.push_back(lesson.name);
  }
  return Fail(Reason::kNotFound, "there is no lesson \"{}\"; there are {}", name, fmt::join(names, ", "));
}

}  // namespace skiff::lessons
