#include "lessons/lesson.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "api/names.h"
#include "base/text.h"
#include "lessons/action.h"
#include "lessons/query.h"
#include "lessons/shape.h"

namespace skiff::lessons {
namespace {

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

Result<> CheckText(const api::Json& value, const std::string& path) {
  return value.is_string() ? Result<>() : Mistake(path, "must be text; put it in quotes");
}

Result<> CheckChoice(const api::Json& choice, const std::string& path) {
  SKIFF_TRY(CheckShape(choice, path,
                       {{"text", Form::kText, true}, {"why"}, {"right", Form::kFlag}, {"rightIf", Form::kMap}}));
  const api::Json* right_if = api::Find(choice, "rightIf");
  return right_if ? CheckGoal(*right_if, Below(path, "rightIf")) : Result<>();
}

Result<> CheckVariables(const api::Json& value, const std::string& path, const Variables& known) {
  if (const api::JsonArray* items = value.if_array()) {
    for (size_t i = 0; i < items->size(); ++i)
      SKIFF_TRY(CheckVariables((*items)[i], fmt::format("{}[{}]", path, i), known));
  } else if (const api::JsonObject* fields = value.if_object()) {
    for (const auto& field : *fields) SKIFF_TRY(CheckVariables(field.value(), Below(path, field.key()), known));
  } else if (const std::string text = value.is_string() ? Filled(value.get_string(), known) : ""; HasVariable(text)) {
    return Mistake(
        path, fmt::format("nothing has been remembered as \"{}\"", Cut(text.substr(text.find("${") + 2), '}').first));
  }
  return {};
}

// Only the lesson's own nodes are removed at its end, so it must leave the others alone.
Result<> CheckLessonAction(const api::Json& action, const std::string& path, const Lesson& lesson) {
  SKIFF_TRY(CheckAction(action, path));
  for (const char* verb : {"drain", "cordon", "uncordon", "fail", "recover"}) {
    const std::string node = Filled(api::TextAt(action, verb), {{"namespace", lesson.Namespace()}});
    if (!api::Find(action, verb) || Contains(lesson.nodes, node)) continue;
    return Mistake(Below(path, verb), "must be ${namespace}-NAME, for a NAME among the lesson's `nodes`");
  }
  return {};
}

// Adds to `known` the variables that the step sets.
Result<Step> ParseStep(const api::Json& source, const std::string& path, const Lesson& lesson, Variables& known) {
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
  const auto check_action = [&](const api::Json& action, const std::string& at) {
    return CheckLessonAction(action, at, lesson);
  };
  step.prepare = SKIFF_TRY(CheckedList(source, path, "prepare", check_action));
  step.remember = SKIFF_TRY(CheckedList(source, path, "remember", CheckMemory));
  step.actions = SKIFF_TRY(CheckedList(source, path, "do", check_action));
  step.goals = SKIFF_TRY(CheckedList(source, path, "goals", CheckGoal));
  const api::JsonArray hints = SKIFF_TRY(CheckedList(source, path, "hints", CheckText));
  for (const api::Json& hint : hints) step.hints.emplace_back(Trim(hint.get_string()));
  const api::JsonArray choices = SKIFF_TRY(CheckedList(source, path, "choices", CheckChoice));
  for (const api::Json& choice : choices) {
    step.choices.push_back({ProseAt(choice, "text"), ProseAt(choice, "why"), api::FlagAt(choice, "right")});
    if (const api::Json* right_if = api::Find(choice, "rightIf")) step.choices.back().right_if = *right_if;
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
      {"needsFixes", Form::kFlag},     {"nodes", Form::kList},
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
  const api::JsonArray nodes = SKIFF_TRY(CheckedList(source, "", "nodes", CheckText));
  for (const api::Json& node : nodes) {
    const std::string name = fmt::format("{}-{}", lesson.Namespace(), std::string_view(node.get_string()));
    const std::string_view problem = Contains(lesson.nodes, name) ? "is given twice" : api::CheckDnsLabel(name);
    if (!problem.empty()) return Mistake(fmt::format("nodes[{}]", lesson.nodes.size()), problem);
    lesson.nodes.push_back(name);
  }
  Variables known = {{"namespace", lesson.Namespace()}};
  for (const api::Json& item : api::ArrayAt(source, "steps")) {
    Step step = SKIFF_TRY(ParseStep(item, fmt::format("steps[{}]", lesson.steps.size()), lesson, known));
    lesson.steps.push_back(std::move(step));
  }
  if (lesson.steps.empty()) return Mistake("steps", "must not be empty");
  return lesson;
}

// The step has passed ParseStep.
std::vector<Error> UnknownFieldsOfStep(const api::Json& step, const std::string& path) {
  std::vector<Error> found;
  const auto search = [&](std::string_view list, const auto& unknown_fields_of) {
    const api::JsonArray& items = api::ArrayAt(step, list);
    for (size_t i = 0; i < items.size(); ++i) {
      std::ranges::move(unknown_fields_of(items[i], fmt::format("{}.{}[{}]", path, list, i)),
                        std::back_inserter(found));
    }
  };
  search("prepare", UnknownFieldsOfAction);
  search("remember", UnknownFieldsOfQuery);
  search("do", UnknownFieldsOfAction);
  search("goals", UnknownFieldsOfQuery);
  return found;
}

Error Placed(std::string_view file, const api::Document& document, const Error& mistake) {
  return Within(fmt::format("{}:{}", file, document.LineOf(mistake.details.causes.front().field)), mistake);
}

// The reader gives the line only in words.
int LineOfSyntaxError(const api::Document& document) {
  constexpr std::string_view kBefore = "line ";
  const std::string& message = document.object.error().message;
  int line = document.line;
  if (const size_t at = message.find(kBefore); at != std::string::npos) {
    std::from_chars(message.data() + at + kBefore.size(), message.data() + message.size(), line);
  }
  return line;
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

std::string Lesson::PlaceOf(std::string_view field) const {
  return fmt::format("{}:{}: {}", file, source.LineOf(field), field);
}

Result<Lesson> ParseLesson(std::string_view file, std::string_view content) {
  const std::vector<api::Document> documents = api::ReadManifest(content);
  if (documents.empty()) return Fail(Reason::kBadRequest, "{}:1: name: is required, and the file is empty", file);
  const api::Document& document = documents.front();
  if (!document.object.ok())
    return Within(fmt::format("{}:{}", file, LineOfSyntaxError(document)), document.object.error());
  if (documents.size() > 1) {
    return Fail(Reason::kBadRequest, "{}:{}: a second YAML document begins; a file holds one lesson", file,
                documents[1].line);
  }
  if (!document.warnings.empty()) {
    return Placed(file, document, Mistake(FieldOfWarning(document.warnings.front()), "is given twice"));
  }
  Result<Lesson> lesson = ParseLessonObject(*document.object);
  if (!lesson.ok()) return Placed(file, document, lesson.error());
  lesson->edition = fmt::format("{:x}", Fingerprint(api::JsonText(*document.object)));
  lesson->file = file;
  lesson->source = document;
  const api::JsonArray& steps = api::ArrayAt(*document.object, "steps");
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const Error& doubt : UnknownFieldsOfStep(steps[i], fmt::format("steps[{}]", i))) {
      lesson->doubts.push_back(Placed(file, document, doubt).message);
    }
  }
  return lesson;
}

}  // namespace skiff::lessons
