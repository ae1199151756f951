#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "base/text.h"

namespace skiff::log {
namespace {

constexpr std::array<std::string_view, 5> kLevelNames = {"debug", "info", "warning", "error", "off"};
constexpr std::array kSpdlogLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                      spdlog::level::err, spdlog::level::off};

std::atomic<Level> threshold = Level::kWarning;

spdlog::logger& Logger() {
  // Never destroyed: a thread may still log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("skiff", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%H:%M:%S.%e %l: %v");
    made->set_level(spdlog::level::debug);
    return made;
  }();
  return *logger;
}

}  // namespace

Result<> SetLevel(std::string_view name) {
  const auto* found = std::ranges::find(kLevelNames, name);
  if (found == kLevelNames.end()) {
    return Fail(Reason::kBadRequest, "unknown log level {:?}; the levels are {}", name, fmt::join(kLevelNames, ", "));
  }
  threshold = static_cast<Level>(found - kLevelNames.begin());
  return {};
}

bool Enabled(Level level) { return level >= threshold.load(std::memory_order_relaxed); }

void Write(Level level, std::string_view message) {
  if (Enabled(level)) Logger().log(kSpdlogLevels[static_cast<size_t>(level)], Printable(message));
}

}  // namespace skiff::log
