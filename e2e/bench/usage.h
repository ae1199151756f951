#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace skiff::bench {

// The processes that count as the server: these and their descendants, less any whose name starts as one of `ignored`.
struct ServerProcesses {
  std::vector<pid_t> roots;
  std::vector<std::string> ignored;
};

struct Usage {
  double cpu_seconds = 0;  // User and system, since each process began.
  double resident_mib = 0;
};

Usage UsageOf(const ServerProcesses& processes);

double MibOnDisk(const std::filesystem::path& folder);

}  // namespace skiff::bench
