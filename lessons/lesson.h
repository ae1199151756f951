#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "api/text/manifest.h"

// A lesson file, read and checked. docs/teaching.md describes the format.
namespace skiff::lessons {

struct Choice {
  std::string text;
  std::string why;  // Shown to whoever picks it.
  bool right = false;
  api::Json right_if;  // A goal, or null. If it is met, the learner's own way has made this answer true.
};

struct Step {
  std::string title;
  std::string text;
  api::JsonArray prepare;   // Actions done for the learner as the step begins.
  api::JsonArray remember;  // Queries, each of which then sets a variable.
  api::JsonArray actions;   // What the learner is to do.
  api::JsonArray goals;
  std::vector<std::string> hints;
  std::string question;
  std::vector<Choice> choices;
  std::string then;  // Shown once the step is done.
};

inline std::string NamespaceOfLesson(const std::string& name) { return "lesson-" + name; }

struct Lesson {
  std::string name;
  std::string title;
  std::string summary;
  int64_t minutes = 0;
  bool needs_fixes = false;
  std::vector<Step> steps;
  std::string takeaway;
  std::vector<std::string> nodes;   // The full names of those that it adds to the cluster.
  std::vector<std::string> doubts;  // Mistakes that leave it possible to start, such as a misspelt field in a pattern.
  std::string edition;              // Differs after any edit of its file.
  std::string file;
  api::Document source;

  std::string Namespace() const { return NamespaceOfLesson(name); }
  // "file:line: field".
  std::string PlaceOf(std::string_view field) const;
};

using Variables = std::map<std::string, std::string, std::less<>>;

// Replaces each ${name} that is one of the variables.
std::string Filled(std::string_view text, const Variables& variables);
api::Json FilledJson(const api::Json& value, const Variables& variables);

// An error begins with "file:line: field".
Result<Lesson> ParseLesson(std::string_view file, std::string_view content);

// As LoadCourse, but fails at the first file that is refused.
Result<std::vector<Lesson>> LoadLessons(const std::filesystem::path& folder = {});

// kNotFound lists the lessons there are.
Result<Lesson> FindLesson(const std::vector<Lesson>& lessons, std::string_view name);

}  // namespace skiff::lessons
