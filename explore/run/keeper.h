#pragma once

namespace skiff::explore {

// The life of a process that was just forked to run one shell command, and to leave nothing of it behind. Orphans pass
// to it, so not even a daemon gets away. It writes the shell's status to the socket `lifeline`, as one byte. When the
// other end closes, as it does however its parent dies, it kills all its descendants and exits.
[[noreturn]] void BecomeKeeper(char* const* arguments, char* const* environment, int output, int lifeline);

}  // namespace skiff::explore
