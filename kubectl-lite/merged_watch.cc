#include "kubectl-lite/merged_watch.h"

#include <chrono>
#include <utility>

#include "kubectl-lite/session.h"

namespace skiff::lite {

MergedWatch::MergedWatch(client::Client& client, std::vector<client::Request> watches) {
  for (client::Request& request : watches) {
    Source& source = sources_.emplace_back(*this, sources_.size(), client, std::move(request));
    loop_.Spawn([this, &source] {
      const Result<> outcome = source.reflector.Run();
      const std::lock_guard lock(mutex_);
      if (failure_.ok()) failure_ = outcome;
      changed_.Notify();
    });
  }
}

MergedWatch::~MergedWatch() {
  loop_.Spawn([this] {
    for (Source& source : sources_) source.reflector.Stop();
  });
}

Result<std::vector<MergedWatch::Event>> MergedWatch::Next(Deadline deadline) {
  do {
    const std::lock_guard lock(mutex_);
    if (!events_.empty()) return std::exchange(events_, {});
    SKIFF_TRY(FromServer(failure_));
  } while (changed_.Wait(deadline));
  return std::vector<Event>();
}

MergedWatch::Source::Source(MergedWatch& into, size_t position, client::Client& client, client::Request request)
    : merged(into),
      index(position),
      lists(request.list.resource_version.empty()),
      reflector(client, std::move(request), *this, std::chrono::milliseconds(50)) {}

Result<> MergedWatch::Source::OnList(std::span<const client::WatchEvent> objects, int64_t /*revision*/) {
  return OnEvents(objects);
}

Result<> MergedWatch::Source::OnEvents(std::span<const client::WatchEvent> events) {
  const std::lock_guard lock(merged.mutex_);
  for (const client::WatchEvent& event : events) {
    if (event.object) merged.events_.push_back({event, index});
  }
  merged.changed_.Notify();
  return {};
}

client::Reflector::Recovery MergedWatch::Source::OnError(const Error& error, bool opened) {
  using enum client::Reflector::Recovery;
  if (!opened || error.reason != Reason::kServiceUnavailable) return kGiveUp;
  return lists ? kRelist : kResume;
}

}  // namespace skiff::lite
