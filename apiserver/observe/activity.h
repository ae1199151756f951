#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "apiserver/request/call.h"
#include "base/clock.h"
#include "client/client.h"

namespace skiff::apiserver {

// Which users are busy, and since when the others have been quiet, in real time. A user is busy while a request of
// theirs is served or an event is sent to them. Leases don't count, since a leader never stops renewing. Thread-safe.
class Activity {
  struct User {
    std::atomic<int> tasks = 0;
    std::atomic<Deadline> quiet_since{};
  };

 public:
  // Keeps a user busy for as long as it lives.
  class Task {
   public:
    Task() = default;
    Task(Task&&) = default;
    Task& operator=(Task other) noexcept {
      user_.swap(other.user_);
      return *this;
    }
    ~Task();

    // Ends it as though it had never begun.
    void Withdraw();

   private:
    friend class Activity;
    explicit Task(std::shared_ptr<User> user);

    std::shared_ptr<User> user_;
  };

  Task Begin(std::string_view user);
  Task Begin(const Call& call);
  // The same watch, whose user is busy from being handed an event until they ask for the next.
  std::unique_ptr<client::Watch> Follow(const Call& call, std::unique_ptr<client::Watch> watch);

  // For how long the user has been quiet, counted from `since` at the earliest. Nothing while they are busy.
  std::optional<Duration> QuietFor(std::string_view user, Deadline since) const;
  // Takes this much off that time, as for a program that is known to have been waiting for a processor.
  void Discount(std::string_view user, Duration time);

 private:
  class FollowedWatch;

  std::shared_ptr<User> UserNamed(std::string_view name);

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<User>, std::less<>> users_;
  size_t forget_at_ = 0;  // The number of users at which the idle ones are next forgotten.
};

}  // namespace skiff::apiserver
