#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/file_descriptor.h"

namespace skiff {
namespace {

bool WriteWhole(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(written);
  }
  return true;
}

}  // namespace

Result<std::string> ReadFile(const std::filesystem::path& path) {
  const auto failure = [&path] {
    const bool missing = errno == ENOENT;
    Error error = SystemError("cannot read " + path.string());
    if (missing) error.reason = Reason::kNotFound;
    return error;
  };
  const FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file.is_open()) return failure();
  std::string content;
  char buffer[16384];
  while (const ssize_t count = read(file.number(), buffer, sizeof buffer)) {
    if (count < 0 && errno != EINTR) return failure();
    if (count > 0) content.append(buffer, count);
  }
  return content;
}

Result<> WritePrivateFile(const std::filesystem::path& path, std::string_view content, Durability durability) {
  std::string draft = path.string() + ".XXXXXX";
  const FileDescriptor file{mkostemp(draft.data(), O_CLOEXEC)};
  if (file.is_open() && WriteWhole(file.number(), content) &&
      (durability == Durability::kUnsynced || fsync(file.number()) == 0) &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  Error error = SystemError("cannot write " + path.string());
  if (file.is_open()) unlink(draft.c_str());
  return error;
}

Result<TemporaryFolder> TemporaryFolder::Create() {
  const char* parent = std::getenv("TMPDIR");
  std::string path = fmt::format("{}/skiff-XXXXXX", parent != nullptr && *parent != '\0' ? parent : "/tmp");
  if (mkdtemp(path.data()) == nullptr) return SystemError("cannot create " + path);
  return TemporaryFolder(path);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace skiff
