#include "lessons/lesson.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "api/names.h"
#include "api/text/manifest.h"
#include "base/file.h"
#include "base/text.h"
#include "lessons/action.h"
#include "lessons/embedded.h"
#include "lessons/query.h"
#include "lessons/shape.h"

namespace skiff::lessons {
namespace {

constexpr uintmax_t kMaxLessonBytes = 1 << 20;

std::string ProseAt(const api::Json& value, std::string_view field) {
  return std::string(Trim(api::TextAt(value, field)));
}

// The list in a field, once `check` has passed each item and its path.
template <typename Check>
Result<api::JsonArray> CheckedList(const api::Json& parent, const std::string& path, std::string_view field,
                                   const Check& check) {
  const api::JsonArray& items = api::ArrayAt(parent, field);
  for (size_t i = 0; i < items.size(); ++i) SKIFF_TRY(check(items[i], fmt::format("{}[{}]", Below(path, field), i)));
  return items;
}

Result<> CheckQuery(const api::Json& query, const std::string& path, std::vector<Field> fields) {
  fields.insert(fields.end(), {{"in", Form::kText, true}, {"match", Form::kMap}});
  SKIFF_TRY(CheckShape(query, path, fields));
  return CheckSource(api::TextAt(query, "in"), Below(path, "in"));
}

Result<> CheckGoal(const api::Json& goal, const std::string& path) {
  SKIFF_TRY(CheckQuery(goal, path, {{"says", Form::kText, true}, {"count", Form::kAny}}));
  const api::Json* count = api::Find(goal, "count");
  const api::Json none = 0;
  const api::Json many = INT64_MAX;
  if (!count || (count->is_int64() && count->get_int64() > 0) || Fits(&none, *count) || Fits(&many, *count)) return {};
  return Mistake(Below(path, "count"), "must be a number, or a comparison such as \">= 3\"");
}

Result<> CheckMemory(const api::Json& memory, const std::string& path) {
  return CheckQuery(memory, path, {{"as", Form::kText, true}, {"field", Form::kText, true}});
}

Result<> CheckHint(const api::Json& hint, const std::string& path) {
  return hint.is_string() ? Result<>() : Mistake(path, "must be text");
}

Result<> CheckChoice(const api::Json& choice, const std::string& path) {
  return CheckShape(choice, path, {{"text", Form::kText, true}, {"why", Form::kText}, {"right", Form::kFlag}});
}

Result<> CheckVariables(const api::Json& value, const std::string& path, const Variables& known) {
  const std::string text = api::JsonText(FilledJson(value, known));
  const size_t start = text.find("${");
  if (start == std::string::npos) return {};
  return Mistake(path, fmt::format("nothing has been remembered as \"{}\"", Cut(text.substr(start + 2), '}').first));
}

// Adds to `known` the variables that the step sets.
Result<Step> ParseStep(const api::Json& source, const std::string& path, Variables& known) {
  static const std::vector<Field> kFields = {
      {"title", Form::kText, true}, {"text", Form::kText, true},
      {"prepare", Form::kList},     {"remember", Form::kList},
      {"do", Form::kList},          {"goals", Form::kList},
      {"hints", Form::kList},       {"question"},
      {"choices", Form::kList},     {"then"},
  };
  SKIFF_TRY(CheckShape(source, path, kFields));
  Step step{.title = ProseAt(source, "title"),
            .text = ProseAt(source, "text"),
            .question = ProseAt(source, "question"),
            .then = ProseAt(source, "then")};
  step.prepare = SKIFF_TRY(CheckedList(source, path, "prepare", CheckAction));
  step.remember = SKIFF_TRY(CheckedList(source, path, "remember", CheckMemory));
  step.actions = SKIFF_TRY(CheckedList(source, path, "do", CheckAction));
  step.goals = SKIFF_TRY(CheckedList(source, path, "goals", CheckGoal));
  const api::JsonArray hints = SKIFF_TRY(CheckedList(source, path, "hints", CheckHint));
  for (const api::Json& hint : hints) step.hints.emplace_back(Trim(hint.get_string()));
  const api::JsonArray choices = SKIFF_TRY(CheckedList(source, path, "choices", CheckChoice));
  for (const api::Json& choice : choices) {
    step.choices.push_back({ProseAt(choice, "text"), ProseAt(choice, "why"), api::FlagAt(choice, "right")});
  }

  if (step.goals.empty() && step.question.empty()) return Mistake(path, "needs goals or a question");
  const bool answerable = std::any_of(step.choices.begin(), step.choices.end(), std::mem_fn(&Choice::right));
  if (step.question.empty() ? !step.choices.empty() : !answerable) {
    return Mistake(Below(path, "choices"), "go with a question, and one of them must be `right: true`");
  }
  SKIFF_TRY(CheckVariables(step.prepare, Below(path, "prepare"), known));
  for (const api::Json& memory : step.remember) known[ProseAt(memory, "as")] = "known";
  SKIFF_TRY(CheckVariables(source, path, known));
  return step;
}

Result<Lesson> ParseLessonObject(const api::Json& source) {
  static const std::vector<Field> kFields = {
      {"name", Form::kText, true},     {"title", Form::kText, true}, {"summary", Form::kText, true},
      {"minutes", Form::kCount, true}, {"steps", Form::kList, true}, {"takeaway", Form::kText, true},
      {"needsFixes", Form::kFlag},
  };
  SKIFF_TRY(CheckShape(source, "", kFields));
  Lesson lesson{.name = ProseAt(source, "name"),
                .title = ProseAt(source, "title"),
                .summary = ProseAt(source, "summary"),
                .minutes = api::IntegerAt(source, "minutes"),
                .needs_fixes = api::FlagAt(source, "needsFixes"),
                .takeaway = ProseAt(source, "takeaway")};
  if (const std::string_view problem = api::CheckDnsLabel(lesson.Namespace()); !problem.empty()) {
    return Mistake("name", fmt::format("gives the namespace \"{}\": {}", lesson.Namespace(), problem));
  }
  Variables known = {{"namespace", lesson.Namespace()}};
  for (const api::Json& item : api::ArrayAt(source, "steps")) {
    Step step = SKIFF_TRY(ParseStep(item, fmt::format("steps[{}]", lesson.steps.size()), known));
    lesson.steps.push_back(std::move(step));
  }
  if (lesson.steps.empty()) return Mistake("steps", "must not be empty");
  return lesson;
}

Result<std::vector<std::filesystem::path>> LessonFilesIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::filesystem::path& file = entry->path();
    if (file.filename().native().starts_with('.') || (file.extension() != ".yaml" && file.extension() != ".yml"))
      continue;
    std::error_code unreadable;
    if (std::filesystem::file_size(file, unreadable) > kMaxLessonBytes) {
      return Fail(Reason::kBadRequest, "{}: a lesson must be a file of at most 1 MiB", file.string());
    }
    files.push_back(file);
  }
  if (failure)
    return Fail(Reason::kBadRequest, "cannot read the lessons in {}: {}", folder.string(), failure.message());
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

std::string Filled(std::string_view text, const Variables& variables) {
  std::string filled;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) break;
    const auto variable = variables.find(text.substr(start + 2, end - start - 2));
    filled += text.substr(0, variable == variables.end() ? end + 1 : start);
    if (variable != variables.end()) filled += variable->second;
    text.remove_prefix(end + 1);
  }
  return filled += text;
}

api::Json FilledJson(const api::Json& value, const Variables& variables) {
  if (value.is_string()) return api::Json(Filled(value.get_string(), variables));
  api::Json filled = value;
  if (api::JsonArray* items = filled.if_array()) {
    for (api::Json& item : *items) item = FilledJson(item, variables);
  } else if (api::JsonObject* fields = filled.if_object()) {
    for (auto& field : *fields) field.value() = FilledJson(field.value(), variables);
  }
  return filled;
}

Result<Lesson> ParseLesson(std::string_view file, std::string_view content) {
  const std::vector<api::Document> documents = api::ReadManifest(content);
  if (documents.size() != 1) return Fail(Reason::kBadRequest, "{}: must hold one YAML document", file);
  const api::Document& document = documents.front();
  if (!document.object.ok()) return Within(file, document.object.error());
  if (!document.warnings.empty()) return Fail(Reason::kBadRequest, "{}: {}", file, document.warnings.front());
  Result<Lesson> lesson = ParseLessonObject(*document.object);
  if (lesson.ok()) return lesson;
  const int line = document.LineOf(lesson.error().details.causes.front().field);
  return Within(fmt::format("{}:{}", file, line), lesson.error());
}

Result<std::vector<Lesson>> LoadLessons(const std::filesystem::path& folder) {
  std::vector<Lesson> lessons;
  for (const EmbeddedFile& file : BuiltinLessonFiles()) {
    Lesson lesson = SKIFF_TRY(ParseLesson(file.name, file.content));
    lessons.push_back(std::move(lesson));
  }
  if (folder.empty()) return lessons;

  std::map<std::string, std::string> file_of;
  const std::vector<std::filesystem::path> files = SKIFF_TRY(LessonFilesIn(folder));
  for (const std::filesystem::path& file : files) {
    const std::string content = SKIFF_TRY(ReadFile(file));
    Lesson lesson = SKIFF_TRY(ParseLesson(file.string(), content));
    if (const auto [first, fresh] = file_of.emplace(lesson.name, file.string()); !fresh) {
      return Fail(Reason::kBadRequest, "{} and {} are both called \"{}\"", first->second, file.string(), lesson.name);
    }
    const auto same = std::ranges::find(lessons, lesson.name, &Lesson::name);
    (same == lessons.end() ? lessons.emplace_back() : *same) = std::move(lesson);
  }
  return lessons;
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
