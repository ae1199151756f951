#include <csignal>

#include "skiff/commands/command_line.h"

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return skiff::RunCommandLine(argc, argv);
}
