#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/fiber.h"
#include "e2e/crash/testing/processes.h"

namespace skiff::crash {

// Keeps creating ConfigMaps through all the servers in turn, and follows them with one watch, which it resumes on the
// next server whenever it breaks.
class Witness {
 public:
  explicit Witness(std::vector<Server*> servers);
  ~Witness() { writing_ = watching_ = false; }

  // Stops, and tells what went wrong: a write that was lost, or that the watch missed, repeated or reordered. Every
  // server must be up.
  std::vector<std::string> Testify();

 private:
  void Write();
  void Follow();
  void Record(const api::Json& event);

  const std::vector<Server*> servers_;
  std::atomic<bool> writing_ = true;
  std::atomic<bool> watching_ = true;
  std::map<std::string, std::string> acknowledged_;  // Names and versions.
  std::map<std::string, std::string> seen_;
  int64_t position_ = 0;
  std::vector<std::string> faults_;
  Loop loop_;
  TaskGroup writer_;
  TaskGroup watcher_;
};

}  // namespace skiff::crash
