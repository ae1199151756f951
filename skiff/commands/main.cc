
#include <csignal>

#include "base/platform.h"
#include "skiff/commands/command_line.h"

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  skiff::platform::FitHeapToAddressSpace();
  return skiff::RunCommandLine(argc, argv);
}
