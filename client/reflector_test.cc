#include "client/reflector.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace skiff::client {
namespace {

using Batch = Result<std::vector<WatchEvent>>;
using Recovery = Reflector::Recovery;
using ::testing::ElementsAre;

WatchEvent Added(int64_t revision) { return {.revision = revision, .object = Share(std::to_string(revision))}; }
WatchEvent EndOfList(int64_t revision) {
  return {.type = EventType::kBookmark, .revision = revision, .ends_initial_events = true};
}
Batch BatchOf(std::vector<WatchEvent> events) { return events; }

// Gives its batches, and then waits to be cancelled.
class ScriptedWatch final : public Watch {
 public:
  ScriptedWatch(std::deque<Batch> batches, Signal& idle) : batches_(std::move(batches)), idle_(idle) {}

  Batch Next(Deadline /*deadline*/) override {
    if (batches_.empty()) {
      idle_.Notify();
      cancelled_.Wait();
      return Fail(Reason::kServiceUnavailable, "cancelled");
    }
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    return batch;
  }
  void Cancel() override { cancelled_.Notify(); }

 private:
  std::deque<Batch> batches_;
  Signal& idle_;
  Signal cancelled_;
};

// Is both the server and the handler, and logs what each is asked.
class ReflectorTest : public ::testing::Test, private Client, private Reflector::Handler {
 protected:
  // Stops the reflector once it has used up the script.
  Result<> Reflect(std::string from = "", std::chrono::milliseconds back_off = {}) {
    Reflector reflector(*this, {.list = {.resource_version = std::move(from)}}, *this, back_off);
    Result<> outcome;
    {
      Loop loop;
      loop.Spawn([&] {
        outcome = reflector.Run();
        idle_.Notify();
      });
      idle_.Wait();
      loop.Spawn([&] { reflector.Stop(); });
    }
    return outcome;
  }

  const Error ended_{Reason::kServiceUnavailable, "ended"};
  std::deque<std::deque<Batch>> watches_;  // Once they are used up, a watch is refused.
  Recovery recovery_ = Recovery::kResume;
  int64_t rejected_revision_ = 0;
  std::vector<std::string> log_;

 private:
  Result<std::unique_ptr<Watch>> OpenWatch(Request request) override {
    log_.push_back(request.list.send_initial_events ? "open" : "open at " + request.list.resource_version);
    if (watches_.empty()) {
      idle_.Notify();
      return Fail(Reason::kForbidden, "no");
    }
    auto watch = std::make_unique<ScriptedWatch>(std::move(watches_.front()), idle_);
    watches_.pop_front();
    return watch;
  }
  Result<Response> Do(Request /*request*/) override { return ended_; }
  Result<std::vector<api::Resource>> Discover() override { return ended_; }
  Result<std::unique_ptr<LogStream>> OpenLog(const std::string&, const std::string&, const LogOptions&) override {
    return ended_;
  }

  Result<> OnList(std::span<const WatchEvent> objects, int64_t revision) override {
    log_.push_back(fmt::format("list of {} at {}", objects.size(), revision));
    return {};
  }
  Result<> OnEvents(std::span<const WatchEvent> events) override {
    if (events.back().revision == rejected_revision_) return Fail(Reason::kInvalid, "rejected");
    for (const WatchEvent& event : events) log_.push_back(fmt::format("event {}", event.revision));
    return {};
  }
  Recovery OnError(const Error& error, bool opened) override {
    log_.push_back(opened ? error.message : "refused");
    return recovery_;
  }

  Signal idle_;
};

TEST_F(ReflectorTest, DeliversAListOnlyWhole) {
  watches_ = {{BatchOf({Added(3)}), ended_}, {BatchOf({Added(3)}), BatchOf({Added(2), EndOfList(5), Added(6)})}};
  EXPECT_TRUE(Reflect().ok());
  EXPECT_THAT(log_, ElementsAre("open", "ended", "open", "list of 2 at 5", "event 6"));
}

TEST_F(ReflectorTest, ResumesAfterTheListOrTheLastEvent) {
  watches_ = {{BatchOf({Added(3), EndOfList(5)}), ended_}, {BatchOf({Added(6), Added(8)}), ended_}, {}};
  EXPECT_TRUE(Reflect().ok());
  EXPECT_THAT(log_,
              ElementsAre("open", "list of 1 at 5", "ended", "open at 5", "event 6", "event 8", "ended", "open at 8"));
}

TEST_F(ReflectorTest, ListsOnceItsPlaceHasExpired) {
  watches_ = {{Error{Reason::kExpired, "too old"}}, {BatchOf({EndOfList(9)})}};
  EXPECT_TRUE(Reflect("4").ok());
  EXPECT_THAT(log_, ElementsAre("open at 4", "too old", "open", "list of 0 at 9"));
}

TEST_F(ReflectorTest, ListsAgainWhenAskedTo) {
  recovery_ = Recovery::kRelist;
  watches_ = {{BatchOf({EndOfList(5)}), ended_}, {BatchOf({EndOfList(2)})}};
  EXPECT_TRUE(Reflect().ok());
  EXPECT_THAT(log_, ElementsAre("open", "list of 0 at 5", "ended", "open", "list of 0 at 2"));
}

TEST_F(ReflectorTest, DoesNotPassEventsThatTheHandlerRejected) {
  rejected_revision_ = 6;
  watches_ = {{BatchOf({Added(5)}), BatchOf({Added(6)})}, {}};
  EXPECT_TRUE(Reflect("4").ok());
  EXPECT_THAT(log_, ElementsAre("open at 4", "event 5", "rejected", "open at 5"));
}

TEST_F(ReflectorTest, ReturnsTheErrorThatItGivesUpOn) {
  recovery_ = Recovery::kGiveUp;
  EXPECT_TRUE(Reflect().Is(Reason::kForbidden));
  EXPECT_THAT(log_, ElementsAre("open", "refused"));
}

TEST_F(ReflectorTest, StopsInTheMiddleOfABackOff) {
  EXPECT_TRUE(Reflect("", std::chrono::hours(1)).ok());
  EXPECT_THAT(log_, ElementsAre("open", "refused"));
}

}  // namespace
}  // namespace skiff::client
