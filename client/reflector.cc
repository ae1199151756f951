#include "client/reflector.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace skiff::client {

Reflector::Reflector(Client& client, Request request, Handler& handler, std::chrono::milliseconds initial_back_off)
    : client_(client),
      request_(std::move(request)),
      handler_(handler),
      initial_back_off_(initial_back_off),
      back_off_(initial_back_off) {
  request_.verb = Verb::kWatch;
}

Result<> Reflector::Run() {
  constexpr std::chrono::milliseconds kMaxBackOff(1000);
  while (!stopped_) {
    const Result<> ended = ListAndWatch();
    if (stopped_) break;
    const Recovery recovery = handler_.OnError(ended.error(), /*opened=*/watch_ != nullptr);
    watch_.reset();
    if (recovery == Recovery::kGiveUp) return ended;
    if (recovery == Recovery::kRelist || ended.Is(Reason::kExpired)) request_.list.resource_version.clear();
    stop_.Wait(After(back_off_));
    back_off_ = std::min(2 * back_off_, kMaxBackOff);
  }
  watch_.reset();
  return {};
}

void Reflector::Stop() {
  stopped_ = true;
  if (watch_) watch_->Cancel();
  stop_.Notify();
}

// The list comes down the watch itself, which is the only way to list kEverything.
Result<> Reflector::ListAndWatch() {
  Request request = request_;
  const bool listing = request.list.resource_version.empty();
  if (listing) {
    request.list.send_initial_events = true;
    request.list.allow_watch_bookmarks = true;
    request.list.resource_version_match = "NotOlderThan";
  }
  watch_ = SKIFF_TRY(client_.OpenWatch(std::move(request)));
  if (listing && !stopped_) SKIFF_TRY(ReceiveList());
  while (!stopped_) {
    const std::vector<WatchEvent> events = SKIFF_TRY(watch_->Next(kNever));
    SKIFF_TRY(Deliver(events));
  }
  return {};
}

// The handler sees nothing until the whole list is here, so it never holds a mixture of two moments.
Result<> Reflector::ReceiveList() {
  std::vector<WatchEvent> events;
  size_t listed = 0;
  while (listed == events.size()) {
    std::vector<WatchEvent> more = SKIFF_TRY(watch_->Next(kNever));
    std::move(more.begin(), more.end(), std::back_inserter(events));
    while (listed < events.size() && !events[listed].ends_initial_events) ++listed;
  }
  SKIFF_TRY(handler_.OnList(std::span(events).first(listed), events[listed].revision));
  Reached(events[listed].revision);
  return Deliver(std::span(events).subspan(listed + 1));
}

Result<> Reflector::Deliver(std::span<const WatchEvent> events) {
  if (events.empty()) return {};
  SKIFF_TRY(handler_.OnEvents(events));
  Reached(events.back().revision);
  return {};
}

void Reflector::Reached(int64_t revision) {
  request_.list.resource_version = std::to_string(revision);
  back_off_ = initial_back_off_;
}

}  // namespace skiff::client
