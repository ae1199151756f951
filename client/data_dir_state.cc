#include "client/data_dir_state.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/file_descriptor.h"
#include "base/text.h"

namespace skiff::client {

// Padded, so that it overwrites any earlier id and needs no new space on a full disk.
std::string LockFileText(pid_t holder) { return fmt::format("{:<10}\n", holder); }

std::optional<pid_t> LastHolderOf(const std::filesystem::path& folder) {
  const std::string text = ReadFile(folder / kLockFileName).value_or("");
  const std::optional<pid_t> id = ParseInteger<pid_t>(Trim(text));
  return id > 0 && text == LockFileText(*id) ? id : std::nullopt;
}

bool IsDataDirHeld(const std::filesystem::path& folder) {
  const FileDescriptor lock(open((folder / kLockFileName).c_str(), O_RDONLY | O_CLOEXEC));
  return lock.is_open() && flock(lock.number(), LOCK_SH | LOCK_NB) != 0;
}

std::optional<std::filesystem::path> DataDirOfKubeconfig(const std::filesystem::path& kubeconfig) {
  std::error_code ignored;
  const std::filesystem::path file =
      std::filesystem::weakly_canonical(std::filesystem::absolute(kubeconfig, ignored), ignored);
  if (file.filename() != kKubeconfigFileName || !IsDataDir(file.parent_path())) return std::nullopt;
  return file.parent_path();
}

}  // namespace skiff::client
