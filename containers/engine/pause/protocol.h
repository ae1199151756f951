#pragma once

#include <sys/stat.h>

// What skiff and the pause program agree on, for the program's tasks outside a sandbox.
namespace skiff::containers::pause_program {

// Tasks, as its first argument. The program tells them apart by their first letters.
inline constexpr char kEmptyFolder[] = "empty";
inline constexpr char kShareFolder[] = "share";  // Followed by a group's number.
inline constexpr char kRunProbes[] = "probes";

inline constexpr char kFolderMount[] = "/folder";

constexpr unsigned SharedMode(unsigned mode) { return mode | (S_ISDIR(mode) ? S_ISGID | 0770 : 0660); }

// A program that runs probes first writes this byte. Each request is then a 32-bit size, and that many bytes: the
// words of a command, each ending in a zero. A request of size 0 kills the command under way, if there is one.
inline constexpr char kProbesReady = '\6';
inline constexpr unsigned kMaxCommandBytes = 1 << 18;

struct ProbeReply {
  int exit_code;
  int start_error;  // The errno of a command that could not be started.
  unsigned output_size;
  char output[1024];  // The start of it.
};

}  // namespace skiff::containers::pause_program
