#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "base/file.h"

namespace skiff::e2e {

// The engine of the script private-engine, with all that it runs, for as long as this lives. The calling thread, and
// the threads and processes that it starts, are in the engine's network meanwhile: they share its loopback, where every
// port is free, and cannot reach the machine's. Tests must run from the top of the source tree.
class PrivateEngine {
 public:
  // "podman" or "docker".
  explicit PrivateEngine(std::string kind);
  ~PrivateEngine();

  // Whether the machine lacks what it needs. If neither this nor serving() holds, log() says what went wrong.
  bool unavailable() const { return unavailable_; }
  bool serving() const { return serving_; }
  std::string log() const { return ReadFile(folder() / "log").value_or(""); }
  std::string host() const { return "unix://" + (folder() / "socket").string(); }
  const std::filesystem::path& folder() const { return folder_.path(); }

  // The output of a line of bash, which may use the script's functions: "stop", "image localhost/jq:1 jq", "engine ps".
  // What it leaves in the background ends with the engine.
  Result<std::string> Run(std::string_view line);

 private:
  bool AwaitDone() const;
  void EnterNetwork();

  const TemporaryFolder folder_ = TemporaryFolder::Create().value();
  pid_t script_ = -1;
  int channel_ = -1;
  int former_network_ = -1;
  bool serving_ = false;
  bool unavailable_ = false;
};

}  // namespace skiff::e2e
