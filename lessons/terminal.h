#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "base/result.h"
#include "client/client.h"
#include "client/controls.h"

namespace skiff::lessons {

struct TerminalOptions {
  std::string lesson;                 // Empty lists the lessons, which needs no cluster.
  std::filesystem::path lessons_dir;  // A teacher's own lessons, beside the built-in ones.
  bool play = false;                  // Does every step by itself, and fails if one does not pass.
  bool color = false;
};

Result<> ListLessons(const TerminalOptions& options, std::ostream& out);

// Runs a lesson until it ends, the learner quits or interrupts it, or the input ends. Whichever it is, no controller
// stays paused and no webhook stays registered.
Result<> RunInTerminal(const TerminalOptions& options, client::Client& client, client::Controls& controls,
                       std::istream& in, std::ostream& out);

}  // namespace skiff::lessons
