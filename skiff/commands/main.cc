
#include <csignal>

#include "skiff/commands/command_line.h"

// For jemalloc. Each arena costs idle memory, and what a burst has freed should soon go back to the system.
extern "C" const char* const malloc_conf = "narenas:2,dirty_decay_ms:2000";

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return skiff::RunCommandLine(argc, argv);
}
