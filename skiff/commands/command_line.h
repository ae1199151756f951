#pragma once

namespace skiff {

// Runs the one command that the arguments name, and returns its exit status.
int RunCommandLine(int argc, char** argv);

}  // namespace skiff
