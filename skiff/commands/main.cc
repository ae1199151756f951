#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "skiff/commands/command_line.h"

// For jemalloc. Each arena costs idle memory, and what a burst has freed should soon go back to the system.
extern "C" const char* const malloc_conf = "narenas:2,dirty_decay_ms:2000";

// conda-forge's jemalloc lacks this one, and would crash on freeing what the C library's gave.
extern "C" [[gnu::weak]] void* aligned_alloc(size_t alignment, size_t size) noexcept {
  void* block = nullptr;
  return posix_memalign(&block, std::max(alignment, sizeof block), size) == 0 ? block : nullptr;
}

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return skiff::RunCommandLine(argc, argv);
}
