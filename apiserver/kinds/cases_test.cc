#include "apiserver/testing/served_kinds.h"
#include "base/file.h"

namespace skiff::apiserver {
namespace {

std::pair<std::string_view, std::string_view> CutAtMark(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string_view::npos ? std::pair(text, std::string_view())
                                      : std::pair(text.substr(0, at), text.substr(at + mark.size()));
}

class RecordedKindCases : public ServedKinds {
 protected:
  RecordedKindCases() : ServedKinds("10.96.0.0/16", {"ServiceAccount"}) {}

  Result<api::Json> Write(std::string_view collection, std::string_view body, std::string_view fields) {
    const auto filled = [&](std::string_view with) {
      return fmt::format("{}{}{}", Cut(body, '%').first, with, Cut(body, '%').second);
    };
    const bool to_status = fields.find(" ~> ") != std::string_view::npos;
    const auto [first, second] = CutAtMark(fields, to_status ? " ~> " : " -> ");
    dry_run_ = second.empty();
    Result<api::Json> created = Create(collection, filled(first));
    if (dry_run_ || !created.ok()) return created;
    const std::string object = fmt::format("{} {}", collection, api::TextAt(*created, "metadata.name"));
    Result<api::Json> updated = Update(object + (to_status ? " status" : ""), filled(second));
    EXPECT_EQ(Verdict(Delete(object)), "ok");
    return updated;
  }
};

TEST_F(RecordedKindCases, GetTheAnswersThatKubernetesGave) {
  const std::string cases = ReadFile("apiserver/kinds/testing/cases.txt").value();
  std::pair<std::string_view, std::string_view> section;
  int count = 0;
  for (const std::string_view line : Split(cases, '\n')) {
    if (line.starts_with('[')) section = CutAtMark(line.substr(1), "] ");
    if (line.empty() || line.starts_with('#') || line.starts_with('[')) continue;
    const auto [fields, expected] = CutAtMark(line, " => ");
    const Result<api::Json> answer = Write(section.first, section.second, fields);
    const std::string_view path = Cut(expected, ' ').first;
    EXPECT_EQ(path.starts_with('@') ? fmt::format("{} {}", path, At(answer, path.substr(1))) : Verdict(answer),
              expected)
        << section.first << ": " << fields;
    ++count;
  }
  EXPECT_GT(count, 150);
}

}  // namespace
}  // namespace skiff::apiserver
