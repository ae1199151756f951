#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/child_process.h"
#include "base/file.h"

namespace skiff::bench {

// A cluster started by a command, on a temporary folder that "{dir}" in the command stands for. The command must write
// the file `kubeconfig` there once it serves, and stop on SIGTERM.
class Launch {
 public:
  // Both return once the cluster serves.
  static Result<std::unique_ptr<Launch>> Start(std::vector<std::string> command);
  // Stops it with the signal, and starts it again on the same folder.
  Result<> Restart(int signal);
  ~Launch();

  std::filesystem::path data() const { return folder_.path() / "data"; }
  std::filesystem::path kubeconfig() const { return data() / "kubeconfig"; }
  ChildProcess& process() { return *process_; }

 private:
  Launch(std::vector<std::string> command, TemporaryFolder folder);

  std::vector<std::string> command_;
  const TemporaryFolder folder_;
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace skiff::bench
