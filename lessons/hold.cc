#include "lessons/hold.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "client/typed.h"
#include "lessons/webhook.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::lessons {
namespace {

FileDescriptor OpenFolder(const std::filesystem::path& folder) {
  return FileDescriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Faults can only be cleared all at once, so the others are put back.
Result<> ClearFaultsIn(const std::string& namespace_name, const v1::ControlState& state, client::Controls& controls) {
  const auto ours = [&](const v1::Fault& fault) { return fault.namespace_() == namespace_name; };
  if (std::ranges::none_of(state.faults(), ours)) return {};
  SKIFF_TRY(controls.ClearFaults());
  for (const v1::Fault& fault : state.faults()) {
    if (!ours(fault)) SKIFF_TRY(controls.AddFault(fault));
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Hold>> Hold::Take() {
  TemporaryFolder folder = SKIFF_TRY(TemporaryFolder::Create());
  FileDescriptor lock = OpenFolder(folder.path());
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) return SystemError("cannot lock " + folder.path().string());
  return std::make_unique<Hold>(std::move(folder), std::move(lock));
}

bool Hold::IsAlive(const std::filesystem::path& folder) {
  const FileDescriptor lock = OpenFolder(folder);
  if (!lock.is_open()) return errno == EACCES;  // Another user's, who may still be at it.
  return flock(lock.number(), LOCK_SH | LOCK_NB) != 0;
}

Result<> ClearUpAfter(const std::string& lesson_name, client::Client& client, client::Controls& controls) {
  const std::string namespace_name = NamespaceOfLesson(lesson_name);
  const v1::ControlState state = SKIFF_TRY(controls.State());
  SKIFF_TRY(ClearFaultsIn(namespace_name, state, controls));
  SKIFF_TRY(Webhook::Unregister(client, namespace_name));
  for (const v1::ControllerState& controller : state.controllers()) {
    if (controller.paused()) SKIFF_TRY(controls.Resume(controller.name()));
  }
  client::Request nodes = client::Typed<core::v1::Node>(client, "").About(client::Verb::kDeleteCollection);
  nodes.list.label_selector = fmt::format("{}={}", kLessonLabel, lesson_name);
  SKIFF_TRY(client.Do(std::move(nodes)));

  Records records = SKIFF_TRY(ReadRecords(client));
  if (std::exchange(records[lesson_name].holder, "").empty()) return {};
  return WriteRecord(client, lesson_name, records[lesson_name]);
}

Result<Records> ClearUpAbandonedLessons(client::Client& client, client::Controls& controls) {
  // First, since a lesson records its holder before it registers a webhook.
  std::vector<std::string> hooked = SKIFF_TRY(Webhook::RegisteredNamespaces(client));
  Records records = SKIFF_TRY(ReadRecords(client));
  for (auto& [name, record] : records) {
    if (record.holder.empty()) continue;
    if (!Hold::IsAlive(record.holder)) {
      SKIFF_TRY(ClearUpAfter(name, client, controls));
      record.holder.clear();
    }
    std::erase(hooked, NamespaceOfLesson(name));
  }
  // These have lost their record, or never had one.
  for (const std::string& namespace_name : hooked) SKIFF_TRY(Webhook::Unregister(client, namespace_name));
  return records;
}

}  // namespace skiff::lessons
