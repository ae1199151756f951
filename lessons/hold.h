#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/file.h"
#include "base/file_descriptor.h"
#include "client/controls.h"
#include "lessons/record.h"

// A lesson reaches beyond its namespace: it pauses controllers, adds faults and nodes, and registers a webhook. This is
// how all that is undone, even after the process that ran the lesson was killed.
namespace skiff::lessons {

// A private folder that is locked for as long as this lives. The system unlocks it however the process ends, so others
// on this host can tell a lesson that is under way from one that was abandoned.
class Hold {
 public:
  static Result<std::unique_ptr<Hold>> Take();
  static bool IsAlive(const std::filesystem::path& folder);

  Hold(TemporaryFolder folder, FileDescriptor lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

  const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  const TemporaryFolder folder_;
  const FileDescriptor lock_;
};

// Undoes it for one lesson, whoever holds that. The namespace stays, and so does the learner's place.
Result<> ClearUpAfter(const std::string& lesson_name, client::Client& client, client::Controls& controls);

// The same for every lesson whose process is gone. Gives the records as they are then.
Result<Records> ClearUpAbandonedLessons(client::Client& client, client::Controls& controls);

}  // namespace skiff::lessons
