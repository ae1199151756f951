#pragma once

#include <string>
#include <string_view>

#include "cel/value.h"

// Durations and timestamps. Text that is neither gives a failure.
namespace skiff::cel {

// RFC 3339: "2024-02-29T12:00:00.5+01:00".
Value ParseTimestamp(std::string_view text);
// "2024-02-29".
Value ParseDate(std::string_view text);
// As a schema's `format: duration` has it: "1h30m", or with longer units and words, as in "3 days".
Value ParseSchemaDuration(std::string_view text);

// Of a timestamp, since 1970 and rounded down.
int64_t WholeSeconds(const Value& timestamp);
std::string DisplayTime(const Value& timestamp_or_duration);

}  // namespace skiff::cel
