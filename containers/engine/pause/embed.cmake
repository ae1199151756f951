# Writes PROGRAM.cc, which defines PauseProgram() as the bytes of PROGRAM.
file(READ ${PROGRAM} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
file(WRITE ${PROGRAM}.cc "#include <string_view>
namespace skiff::containers {
std::string_view PauseProgram() {
  static constexpr char kBytes[] = \"${bytes}\";
  return {kBytes, sizeof kBytes - 1};
}
}
")
