#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "containers/engine/engine.h"
#include "containers/engine/output.h"
#include "containers/pod/volumes.h"

namespace skiff::containers {

struct CommandOutcome {
  int exit_code = 0;
  std::string output;  // The start of it.
};

// Runs the commands of one exec probe, one at a time, through one process that stays in the container. An exec of the
// engine's for each would stay in the engine for minutes, and could not be killed when its time is up.
class ProbeRunner {
 public:
  // The program that the container needs, which is put in the pod's folder.
  static Result<BindMount> Mount(const std::filesystem::path& pod_folder);

  ProbeRunner(Engine engine, std::string container_id);

  // kTimeout if the command was killed, and kServiceUnavailable if the engine is away. kNotImplemented if it is to be
  // left to the engine after all, as in a container that an earlier release made.
  Result<CommandOutcome> Run(const std::vector<std::string>& command, Duration timeout);

 private:
  Result<> Connect();
  Result<CommandOutcome> Exchange(std::string_view request, Duration timeout);
  Result<std::string> Receive(size_t count, Deadline deadline);

  const Engine engine_;
  const std::string container_id_;
  bool possible_ = true;
  std::unique_ptr<net::HttpReply> connection_;
  std::optional<OutputDecoder> decoder_;
  std::string received_;
};

}  // namespace skiff::containers
