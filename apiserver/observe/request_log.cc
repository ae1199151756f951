#include "apiserver/observe/request_log.h"

#include <algorithm>

#include "base/rfc3339.h"

namespace skiff::apiserver {
namespace {

// A request that is refused can name anything, at any length.
std::string ClippedForLog(std::string_view text) {
  constexpr size_t kLongestName = 253;
  return std::string(text.substr(0, kLongestName));
}

Result<Time> ParseSince(const std::string& text) {
  if (text.empty()) return Time::min();
  const std::optional<Instant> instant = ParseRfc3339(text);
  if (!instant) return Fail(Reason::kBadRequest, "since must be an item's time, in RFC 3339, not {:?}", text);
  constexpr int64_t kFarOff = 9'000'000'000;  // About all that a Time can hold.
  return Time(std::chrono::seconds(std::clamp(instant->seconds, -kFarOff, kFarOff)) + Duration(instant->nanos));
}

}  // namespace

void RequestLog::Record(const Call& call, std::string_view name, int code) {
  const client::Request& request = call.request;
  Access access{ClippedForLog(call.user.name),         request.verb,
                ClippedForLog(request.resource.group), ClippedForLog(request.resource.name),
                ClippedForLog(request.subresource),    code == 201};
  Details details{std::chrono::floor<std::chrono::microseconds>(clock_.Now()), ClippedForLog(request.namespace_name),
                  ClippedForLog(name), code};
  const std::lock_guard lock(mutex_);
  if (!latest_.empty())
    details.time = std::max(details.time, latest_.back().second.time + std::chrono::microseconds(1));
  latest_.emplace_back(std::move(access), std::move(details));
  if (latest_.size() > limits_.latest) RetireOldest();
}

void RequestLog::RetireOldest() {
  auto& [access, details] = latest_.front();
  retired_until_ = details.time;
  if (const auto kept = older_.find(access); kept != older_.end()) {
    kept->second = std::move(details);
  } else if (older_.size() < limits_.older) {
    older_.emplace(std::move(access), std::move(details));
  }
  latest_.pop_front();
}

Result<v1::Requests> RequestLog::Read(const v1::RequestsRequest& request) const {
  const Time since = SKIFF_TRY(ParseSince(request.since()));
  const std::string user = ClippedForLog(request.user());
  const auto is_wanted = [&](const auto& entry) {
    return entry.second.time > since && (user.empty() || entry.first.user == user);
  };
  v1::Requests requests;
  std::vector<std::pair<Access, Details>> wanted;
  {
    const std::lock_guard lock(mutex_);
    std::copy_if(older_.begin(), older_.end(), std::back_inserter(wanted), is_wanted);
    requests.set_truncated(!wanted.empty() || (older_.size() == limits_.older && retired_until_ > since));
    std::copy_if(latest_.begin(), latest_.end(), std::back_inserter(wanted), is_wanted);
  }
  std::ranges::sort(wanted, {}, [](const auto& entry) { return entry.second.time; });
  for (const auto& [access, details] : wanted) {
    v1::RequestItem& item = *requests.add_items();
    item.set_time(FormatTime(details.time, 6));
    item.set_user(WellFormed(access.user));
    item.set_verb(std::string(client::VerbName(access.verb)));
    item.set_group(WellFormed(access.group));
    item.set_resource(WellFormed(access.resource));
    item.set_subresource(WellFormed(access.subresource));
    item.set_namespace_(WellFormed(details.namespace_name));
    item.set_name(WellFormed(details.name));
    item.set_code(details.code);
  }
  return requests;
}

}  // namespace skiff::apiserver
