#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "kubectl-lite/program.h"

namespace {

int TerminalColumns() {
  const char* kind = std::getenv("TERM");
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || (kind != nullptr && std::string_view(kind) == "dumb")) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

int main(int argc, char** argv) {
  const int columns = TerminalColumns();
  const skiff::lite::Environment environment{std::cin, std::cout, std::cerr, columns,
                                             columns > 0 && std::getenv("NO_COLOR") == nullptr};
  return skiff::lite::Run({argv + 1, argv + argc}, environment);
}
