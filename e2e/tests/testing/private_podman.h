#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/file.h"

namespace skiff::e2e {

// The service of the script private-podman, with all that it runs, for as long as this lives. Tests must run from
// the top of the source tree.
class PrivatePodman {
 public:
  PrivatePodman();
  ~PrivatePodman();

  // Whether the machine lacks what it needs. If neither this nor serving() holds, log() says what went wrong.
  bool unavailable() const { return unavailable_; }
  bool serving() const { return serving_; }
  std::string log() const { return ReadFile(folder_.path() / "log").value_or(""); }
  std::string host() const { return "unix://" + (folder_.path() / "socket").string(); }

  // "stop" or "start". Containers run on while the service is away.
  void Order(std::string_view order);

 private:
  bool AwaitDone() const;

  const TemporaryFolder folder_ = TemporaryFolder::Create().value();
  pid_t script_ = -1;
  int channel_ = -1;
  bool serving_ = false;
  bool unavailable_ = false;
};

}  // namespace skiff::e2e
