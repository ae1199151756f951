#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "skiff/commands/command_line.h"

namespace {

// Each of malloc's arenas reserves 64 MiB of address space, and each thread gets one, up to eight for each core.
void FitArenasToAddressSpace() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur >> 30, 1, 64)));
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  FitArenasToAddressSpace();
  return skiff::RunCommandLine(argc, argv);
}
