#include "e2e/lab/record.h"

#include "base/file.h"
#include "e2e/lab/report.h"

namespace skiff::lab {
namespace {

using Sections = std::vector<std::pair<std::string_view, std::string>>;

Result<RecordedFile> WithSections(const std::filesystem::path& path, const Sections& sections) {
  std::string text = SKIFF_TRY(ReadFile(path));
  for (const auto& [name, content] : sections) {
    const std::string opening = fmt::format("<!-- lab:{} -->\n", name);
    const size_t start = text.find(opening);
    const size_t end = text.find("<!-- /lab -->", start);
    if (end == std::string::npos) return Fail(Reason::kNotFound, "{} has no section lab:{}", path.string(), name);
    text.replace(start, end - start, opening + content);
  }
  return RecordedFile{path, std::move(text)};
}

}  // namespace

Result<std::vector<RecordedFile>> Recordings(const std::filesystem::path& checkout, const Matrix& with_fixes,
                                             const Matrix& without_fixes) {
  const std::string summary = Summary(with_fixes, Markup::kMarkdown);
  const Sections results = {{"summary", summary},
                            {"without-fixes", Summary(without_fixes, Markup::kMarkdown)},
                            {"details", Details(with_fixes, Markup::kMarkdown, Latency::kLeftOut)}};
  const Sections readme = {{"summary", summary}};
  std::vector<RecordedFile> files;
  files.push_back(SKIFF_TRY(WithSections(checkout / "docs/lab.md", results)));
  files.push_back(SKIFF_TRY(WithSections(checkout / "README.md", readme)));
  files.push_back({checkout / "dashboard/lab.json", MatrixJson(with_fixes, Latency::kLeftOut)});
  return files;
}

}  // namespace skiff::lab
