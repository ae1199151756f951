#include "lessons/workbench.h"

#include <fmt/ranges.h>

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "lessons/embedded.h"
#include "lessons/shape.h"

namespace skiff::lessons {
namespace {

constexpr char kPrintedFile[] = ".printed";

// The one beside this program, or else the one on the PATH.
std::string SkiffProgram() {
  std::error_code unknown;
  const std::filesystem::path beside = platform::ThisProgram().value_or("").replace_filename("skiff");
  return beside.is_absolute() && std::filesystem::is_regular_file(beside, unknown) ? beside.string() : "skiff";
}

void RemoveResults(const std::filesystem::path& folder) {
  std::error_code absent;
  for (const char* file : {Workbench::kReportFile, kPrintedFile}) std::filesystem::remove(folder / file, absent);
}

}  // namespace

Result<> Workbench::CheckFile(std::string_view file, const std::string& path) {
  std::vector<std::string_view> names;
  for (const EmbeddedFile& each : ExerciseFiles()) names.push_back(each.name);
  if (Contains(names, file)) return {};
  return Mistake(path, fmt::format("must be one of the files {}", fmt::join(names, ", ")));
}

std::vector<std::string> Workbench::ExploreArguments(const std::string& file, const std::string& faults) {
  return {"explore",        "--controller",       "sh " + file,    "--workload",
          "sh workload.sh", "--faults=" + faults, "--patience=3s", std::string("--json=") + kReportFile};
}

Result<std::unique_ptr<Workbench>> Workbench::Unpack(const std::filesystem::path& folder) {
  RemoveResults(folder);
  for (const auto& [name, content] : ExerciseFiles()) {
    SKIFF_TRY(WritePrivateFile(folder / name, content, Durability::kUnsynced));
  }
  return std::make_unique<Workbench>(folder);
}

Result<std::string> Workbench::Read(const std::string& file) const {
  return WellFormed(SKIFF_TRY(ReadFile(folder_ / file)));
}

Result<> Workbench::Copy(const std::string& file, const std::string& to) const {
  return WritePrivateFile(folder_ / to, SKIFF_TRY(Read(file)), Durability::kUnsynced);
}

Result<> Workbench::StartExploring(const std::string& file, const std::string& faults) {
  exploration_.reset();
  RemoveResults(folder_);
  // With TMPDIR there, an exploration that is killed leaves nothing outside the folder.
  std::vector<std::string> command = {"sh", "-c", R"(cd "$0" && TMPDIR=$0 exec "$@")", folder_, SkiffProgram()};
  for (std::string& word : ExploreArguments(file, faults)) command.push_back(std::move(word));
  exploration_ = SKIFF_TRY(ChildProcess::Start(command, folder_ / kPrintedFile));
  return {};
}

bool Workbench::Poll(Outcome& outcome) {
  if (!exploration_ || exploration_->Running()) return exploration_ != nullptr;
  const int status = std::exchange(exploration_, nullptr)->Wait();
  const std::string printed(Trim(Read(kPrintedFile).value_or("")));
  if (status <= 1) {
    outcome.output = printed;
  } else {
    outcome.error = printed.empty() ? fmt::format("skiff explore ended with status {}", status) : printed;
  }
  return false;
}

api::JsonArray Workbench::Files() const {
  api::JsonArray files;
  for (const auto& [name, content] : ExerciseFiles()) {
    const std::string text = Read(std::string(name)).value_or("");
    files.emplace_back(api::JsonObject{{"name", name}, {"text", text}, {"edited", text != content}});
  }
  return files;
}

api::Json Workbench::Report() const {
  api::Json report = api::ParseJson(Read(kReportFile).value_or("")).value_or(nullptr);
  if (!api::Find(report, "findings")) return nullptr;
  const auto found = std::ssize(api::ArrayAt(report, "findings"));
  report.get_object()["found"] = found;
  return report;
}

}  // namespace skiff::lessons
