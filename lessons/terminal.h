#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "base/result.h"
#include "client/client.h"
#include "client/controls.h"
#include "lessons/record.h"

namespace skiff::lessons {

struct TerminalOptions {
  std::string lesson;                 // Empty lists the lessons, which needs no cluster.
  std::filesystem::path lessons_dir;  // A teacher's own lessons, beside the built-in ones.
  bool play = false;                  // Starts over, does every step, and fails if one does not pass.
  bool color = false;
};

Result<> ListLessons(const TerminalOptions& options, std::ostream& out);
// With how far the learner has come in each.
Result<> ListLessons(const TerminalOptions& options, const Records& records, std::ostream& out);

// Runs a lesson, from the step at which it was left, until it ends, the learner quits or interrupts it, or the input
// ends. Whichever it is, no controller stays paused and no webhook stays registered.
Result<> RunInTerminal(const TerminalOptions& options, client::Client& client, client::Controls& controls,
                       std::istream& in, std::ostream& out);

}  // namespace skiff::lessons
