#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::lite {

// By when each was last seen, oldest first.
std::vector<core::v1::Event> EventsInOrder(const std::vector<Bytes>& objects);

// "45s", or "45s (x3 over 2m)".
std::string EventAge(const core::v1::Event& event, Time now);

}  // namespace skiff::lite
