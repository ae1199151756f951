// The one copy of fmt's own functions, which would otherwise be compiled again for each file. Debian has no static
// library of them. CMakeLists.txt has the compiler keep all that are defined here.
#define FMT_HEADER_ONLY 1
#include <fmt/format.h>
