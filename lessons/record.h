#pragma once

#include <map>
#include <optional>
#include <string>

#include "client/client.h"
#include "lessons/lesson.h"

// What the cluster remembers of a lesson, in annotations on the lesson's namespace. The page and the terminal share it.
namespace skiff::lessons {

// Marks a namespace or a node as one that the lesson of that name may delete.
inline constexpr char kLessonLabel[] = "lessons.skiff/lesson";

// The step that a learner was last at, which is past the last one at the end.
struct Bookmark {
  size_t step = 0;
  int64_t began_at = 0;  // A revision.
  Variables variables;
  std::string edition;  // The lesson's.
};

struct Record {
  bool finished = false;  // At any time. Starting over does not take this back.
  std::optional<Bookmark> bookmark;
  std::string holder;  // The folder of the Hold that runs it. Empty once that has cleared up.
};

using Records = std::map<std::string, Record, std::less<>>;  // By the lesson's name.

Record RecordIn(const meta::v1::ObjectMeta& namespace_metadata);
Result<Records> ReadRecords(client::Client& client);
Result<> WriteRecord(client::Client& client, const std::string& lesson_name, const Record& record);

// The step at which the lesson resumes, if it was left before its end.
std::optional<size_t> StepLeftAt(const Lesson& lesson, const Record& record);

}  // namespace skiff::lessons
