#pragma once

#include <string_view>

namespace skiff::apiserver {

// What is wrong with a CronJob's schedule, or nothing: five fields, or a name such as "@daily" or "@every 1h".
std::string_view CheckCronSchedule(std::string_view schedule);

}  // namespace skiff::apiserver
