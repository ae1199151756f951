#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "api/json.h"
#include "base/child_process.h"
#include "lessons/action.h"

namespace skiff::lessons {

// The controller that a learner explores and mends: the files of exercise/, laid out in a private folder.
//
// It runs only those files, and writes only what the program was built with. So neither a lesson file nor a request to
// the page's server can have it run anything else; only someone who can edit the folder can.
class Workbench {
 public:
  static constexpr char kReportFile[] = "report.json";

  // Every `file` here must have passed this.
  static Result<> CheckFile(std::string_view file, const std::string& path);
  // What follows `skiff`.
  static std::vector<std::string> ExploreArguments(const std::string& file, const std::string& faults);

  // Overwrites the learner's edits, and removes the report.
  static Result<std::unique_ptr<Workbench>> Unpack(const std::filesystem::path& folder);
  explicit Workbench(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Result<std::string> Read(const std::string& file) const;
  Result<> Copy(const std::string& file, const std::string& to) const;

  // Returns at once. The exploration is killed when this goes, or when the calling thread ends.
  Result<> StartExploring(const std::string& file, const std::string& faults);
  // Whether it still runs. When it has just ended, the outcome gets what it printed.
  bool Poll(Outcome& outcome);

  // Each with its `name`, its `text` and whether it was `edited`.
  api::JsonArray Files() const;
  // Whoever ran the exploration; null if there is none. `found` is added, as the number of its findings.
  api::Json Report() const;

 private:
  const std::filesystem::path folder_;
  std::unique_ptr<ChildProcess> exploration_;
};

}  // namespace skiff::lessons
