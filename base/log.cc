#include "base/log.h"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "base/log_file.h"
#include "base/text.h"

namespace skiff::log {
namespace {

constexpr std::array<std::string_view, 5> kLevelNames = {"debug", "info", "warning", "error", "off"};
constexpr std::array kSpdlogLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                      spdlog::level::err, spdlog::level::off};

std::atomic<Level> threshold = Level::kWarning;

struct Destinations {
  Destinations() {
    all->add_sink(std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger.set_pattern("%H:%M:%S.%e %l: %v");
    logger.set_level(spdlog::level::debug);
    logger.flush_on(spdlog::level::debug);
  }

  const std::shared_ptr<spdlog::sinks::dist_sink_mt> all = std::make_shared<spdlog::sinks::dist_sink_mt>();
  spdlog::logger logger{"skiff", all};
  std::optional<spdlog::logger> file_only;
};

Destinations& TheDestinations() {
  // Never destroyed: a thread may still log while the process exits.
  static auto* const destinations = new Destinations;
  return *destinations;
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
  if (Enabled(level)) TheDestinations().logger.log(kSpdlogLevels[static_cast<size_t>(level)], Printable(message));
}

Result<> CopyToFile(const std::filesystem::path& path, size_t max_bytes, StandardError standard_error) {
  spdlog::file_event_handlers handlers;
  handlers.after_open = [standard_error](const std::string& /*name*/, std::FILE* file) {
    fchmod(fileno(file), 0600);
    fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    if (standard_error == StandardError::kRedirected) dup2(fileno(file), STDERR_FILENO);
  };
  spdlog::sink_ptr file;
  try {
    file = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path, max_bytes, 1, false, handlers);
  } catch (const spdlog::spdlog_ex& failure) {
    return Fail(Reason::kInternalError, "cannot keep a log: {}", failure.what());
  }
  file->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  Destinations& destinations = TheDestinations();
  destinations.file_only.emplace("skiff", file).flush_on(spdlog::level::info);
  standard_error == StandardError::kRedirected ? destinations.all->set_sinks({file}) : destinations.all->add_sink(file);
  return {};
}

std::filesystem::path OlderFile(const std::filesystem::path& path) {
  return spdlog::sinks::rotating_file_sink_mt::calc_filename(path, 1);
}

void NoteInFile(std::string_view message) {
  if (auto& file = TheDestinations().file_only) file->log(spdlog::level::info, Printable(message));
}

}  // namespace skiff::log
