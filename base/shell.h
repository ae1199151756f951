#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace skiff {

// The text as one word for a POSIX shell, quoted if it needs to be.
std::string ShellWord(std::string_view text);

// Arguments or an environment as exec takes them. They point into the words.
std::vector<char*> NullTerminated(std::vector<std::string>& words);

}  // namespace skiff
