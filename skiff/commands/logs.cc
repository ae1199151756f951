#include "skiff/commands/logs.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/file_descriptor.h"
#include "base/log_file.h"
#include "skiff/clusters/status.h"
#include "skiff/commands/flags.h"

namespace skiff {
namespace {

constexpr int kFollowMilliseconds = 100;

FileDescriptor OpenLogFile(const std::filesystem::path& path) {
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

void PrintRestOf(const FileDescriptor& file) {
  char buffer[16384];
  for (ssize_t count = 0; (count = read(file.number(), buffer, sizeof buffer)) > 0;)
    std::fwrite(buffer, 1, count, stdout);
  std::fflush(stdout);
}

bool IsStillAt(const FileDescriptor& file, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.number(), &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

// Waits a moment. False once nobody reads, as after `| head`.
bool OutputStaysOpen() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, kFollowMilliseconds) <= 0;
}

Result<> PrintClusterLog(const ClusterFinder& find, bool follow) {
  const clusters::Cluster cluster = SKIFF_TRY(find());
  const FileDescriptor older = OpenLogFile(log::OlderFile(cluster.log()));
  FileDescriptor file = OpenLogFile(cluster.log());
  if (!file.is_open() && !(follow && clusters::StateOf(cluster) == clusters::State::kStarting))
    return SystemError("cannot read " + cluster.log().string());
  PrintRestOf(older);
  for (bool more = true; more;) {
    // Both are asked before the reading, so that no last line is missed.
    const bool running = clusters::StateOf(cluster) != clusters::State::kStopped;
    const bool rotated = !IsStillAt(file, cluster.log());
    PrintRestOf(file);
    if (rotated) {
      file = OpenLogFile(cluster.log());
      PrintRestOf(file);
    }
    more = follow && running && OutputStaysOpen();
  }
  return {};
}

}  // namespace

Command LogsCommand(CLI::App& flags) {
  const ClusterFinder find = AddClusterChoiceFlags(flags);
  const auto follow = std::make_shared<bool>(false);
  flags.add_flag("-f,--follow", *follow, "Go on printing until the cluster stops");
  return [=] { return ExitStatusOf(PrintClusterLog(find, *follow)); };
}

}  // namespace skiff
