#pragma once

#include "e2e/bench/works.h"

namespace skiff::bench {

// One client's latency on a quiet server, and while another floods it with each sort of heavy request.
std::span<const Work> FairnessWorks();

}  // namespace skiff::bench
