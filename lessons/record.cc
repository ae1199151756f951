#include "lessons/record.h"

#include "api/object.h"
#include "client/typed.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::lessons {
namespace {

constexpr char kRecordAnnotation[] = "lessons.skiff/record";

}  // namespace

Record RecordIn(const meta::v1::ObjectMeta& namespace_metadata) {
  const api::Json json =
      api::ParseJson(api::ValueOf(namespace_metadata.annotations(), kRecordAnnotation)).value_or(nullptr);
  Record record{.finished = api::FlagAt(json, "finished"), .holder = std::string(api::TextAt(json, "holder"))};
  const api::Json* variables = api::Find(json, "variables");
  const int64_t step = api::IntegerAt(json, "step", -1);
  if (step < 0 || !variables || !variables->is_object()) return record;
  record.bookmark = Bookmark{.step = static_cast<size_t>(step),
                             .began_at = api::IntegerAt(json, "beganAt"),
                             .edition = std::string(api::TextAt(json, "edition"))};
  for (const auto& entry : variables->get_object()) {
    if (entry.value().is_string()) record.bookmark->variables.emplace(entry.key(), entry.value().get_string());
  }
  return record;
}

Result<Records> ReadRecords(client::Client& client) {
  const std::vector<core::v1::Namespace> namespaces =
      SKIFF_TRY(client::Typed<core::v1::Namespace>(client, "").List(kLessonLabel));
  Records records;
  for (const core::v1::Namespace& each : namespaces) {
    const std::string name(api::ValueOf(each.metadata().labels(), kLessonLabel));
    if (each.metadata().name() == NamespaceOfLesson(name)) records[name] = RecordIn(each.metadata());
  }
  return records;
}

Result<> WriteRecord(client::Client& client, const std::string& lesson_name, const Record& record) {
  api::JsonObject json{{"finished", record.finished}, {"holder", record.holder}};
  if (const std::optional<Bookmark>& bookmark = record.bookmark) {
    json["step"] = bookmark->step;
    json["beganAt"] = bookmark->began_at;
    json["edition"] = bookmark->edition;
    api::JsonObject& variables = json["variables"].emplace_object();
    for (const auto& [name, value] : bookmark->variables) variables[name] = value;
  }
  api::JsonObject patch;
  patch["metadata"].emplace_object()["annotations"].emplace_object()[kRecordAnnotation] = api::JsonText(json);
  SKIFF_TRY(client::Typed<core::v1::Namespace>(client, "").Patch(NamespaceOfLesson(lesson_name), api::JsonText(patch)));
  return {};
}

std::optional<size_t> StepLeftAt(const Lesson& lesson, const Record& record) {
  if (!record.bookmark || record.bookmark->step >= lesson.steps.size()) return std::nullopt;
  return record.bookmark->step;
}

}  // namespace skiff::lessons
