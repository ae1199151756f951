#include "base/result.h"

#include <stdexcept>
#include <string>

namespace skiff {

void ThrowBadResultAccess(std::string_view message) { throw std::logic_error(std::string(message)); }

}  // namespace skiff
