#include "apiserver/observe/activity.h"

#include <algorithm>

#include "proto/coordination/v1/lease.pb.h"

namespace skiff::apiserver {
namespace {

const api::Resource& LeaseResource() { return api::ResourceOf<coordination::v1::Lease>(); }

bool IsActivity(const client::WatchEvent& event) {
  return event.type != client::EventType::kBookmark && event.stored_as != LeaseResource().stored_as;
}

}  // namespace

Activity::Task::Task(std::shared_ptr<User> user) : user_(std::move(user)) { ++user_->tasks; }

Activity::Task::~Task() {
  if (user_) user_->quiet_since = After({});
  Withdraw();
}

void Activity::Task::Withdraw() {
  if (user_) --user_->tasks;
  user_.reset();
}

class Activity::FollowedWatch : public client::Watch {
 public:
  FollowedWatch(std::shared_ptr<User> user, std::unique_ptr<client::Watch> watch)
      : user_(std::move(user)), watch_(std::move(watch)) {}

  Result<std::vector<client::WatchEvent>> Next(Deadline deadline) override {
    sending_ = Task();
    Result<std::vector<client::WatchEvent>> events = watch_->Next(deadline);
    if (events.Is(Reason::kExpired) || (events.ok() && std::ranges::any_of(*events, IsActivity))) {
      sending_ = Task(user_);
    }
    return events;
  }

  void Cancel() override { watch_->Cancel(); }

 private:
  const std::shared_ptr<User> user_;
  const std::unique_ptr<client::Watch> watch_;
  Task sending_;
};

Activity::Task Activity::Begin(std::string_view user) { return Task(UserNamed(user)); }

Activity::Task Activity::Begin(const Call& call) {
  return call.request.resource == LeaseResource().id ? Task() : Begin(call.user.name);
}

std::unique_ptr<client::Watch> Activity::Follow(const Call& call, std::unique_ptr<client::Watch> watch) {
  if (call.request.resource == LeaseResource().id) return watch;
  return std::make_unique<FollowedWatch>(UserNamed(call.user.name), std::move(watch));
}

std::optional<Duration> Activity::QuietFor(std::string_view user, Deadline since) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = users_.find(user); found != users_.end()) {
    if (found->second->tasks > 0) return std::nullopt;
    since = std::max(since, found->second->quiet_since.load());
  }
  return After({}) - since;
}

void Activity::Discount(std::string_view user, Duration time) {
  const std::shared_ptr<User> known = UserNamed(user);
  Deadline since = known->quiet_since;
  // If that fails the user has just been active, which takes off all there was.
  known->quiet_since.compare_exchange_strong(since, std::min(since + time, After({})));
}

std::shared_ptr<Activity::User> Activity::UserNamed(std::string_view name) {
  constexpr size_t kFewUsers = 1024;
  const std::lock_guard lock(mutex_);
  if (const auto found = users_.find(name); found != users_.end()) return found->second;
  if (users_.size() >= std::max(forget_at_, kFewUsers)) {
    std::erase_if(users_, [](const auto& user) { return user.second.use_count() == 1; });
    forget_at_ = 2 * users_.size();
  }
  return users_.emplace(name, std::make_shared<User>()).first->second;
}

}  // namespace skiff::apiserver
