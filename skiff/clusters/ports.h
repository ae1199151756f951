#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace skiff::clusters {

// Gives each port that is 0 a number that is free at this address, and that no stopped cluster keeps.
Result<> ChooseLastingPorts(const std::string& address, const std::vector<int*>& ports);

}  // namespace skiff::clusters
