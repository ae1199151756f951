#include "apiserver/flowcontrol/flow_control.h"

#include <gtest/gtest.h>

#include <ctime>
#include <vector>

#include "apiserver/flowcontrol/shared_encoding.h"
#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

TEST(InflightLimiterTest, RefusesWhoeverHoldsManySeats) {
  InflightLimiter limiter({.read_only = 80});
  std::vector<InflightLimiter::Seat> seats;
  const auto take_all = [&](uint64_t user, bool varying_flows) {
    const size_t before = seats.size();
    for (uint64_t flow = user << 32;; flow += varying_flows) {
      Result<InflightLimiter::Seat> seat = limiter.Admit(RequestKind::kReadOnly, {user, flow});
      if (!seat.ok()) return seats.size() - before;
      seats.push_back(*std::move(seat));
    }
  };
  EXPECT_EQ(take_all(1, true), 90U);
  EXPECT_EQ(take_all(2, false), 8U);
  EXPECT_EQ(take_all(3, false), 2U);
  EXPECT_TRUE(limiter.Admit(RequestKind::kMutating, {1, 1}).ok());
  seats.clear();
  EXPECT_EQ(take_all(1, false), 80U);
}

TEST(InflightLimiterTest, BoundsEachKindOfRequestByDefault) {
  InflightLimiter limiter({});
  std::vector<InflightLimiter::Seat> seats;
  for (const auto& [kind, limit] : {std::pair(RequestKind::kReadOnly, 400),
                                    {RequestKind::kMutating, 200},
                                    {RequestKind::kLongRunning, 7000},
                                    {RequestKind::kArriving, 400},
                                    {RequestKind::kControl, 200}}) {
    for (int i = 0; i < limit; ++i) seats.push_back(limiter.Admit(kind, {}).value());
    EXPECT_TRUE(limiter.Admit(kind, {}).Is(Reason::kTooManyRequests));
  }
}

TEST(InflightLimiterTest, BoundsAllKindsTogether) {
  InflightLimiter limiter({.fibers = 20});
  std::vector<InflightLimiter::Seat> seats;
  while (seats.size() < 10) seats.push_back(limiter.Admit(RequestKind::kLongRunning, {}).value());
  while (seats.size() < 15) seats.push_back(limiter.Admit(RequestKind::kReadOnly, {}).value());
  EXPECT_TRUE(limiter.Admit(RequestKind::kMutating, {}).Is(Reason::kTooManyRequests));
  EXPECT_TRUE(limiter.Admit(RequestKind::kMutating, {1, 1}).ok());
}

TEST(InflightLimiterTest, BoundsTheBytesThatOneUserHolds) {
  InflightLimiter limiter({.bytes = 100});
  const auto seat_of = [&](uint64_t user) { return limiter.Admit(RequestKind::kReadOnly, {user, user}).value(); };
  InflightLimiter::Seat first = seat_of(1);
  EXPECT_TRUE(first.Hold(150).ok());
  EXPECT_EQ(seat_of(1).Hold(1).error().details.retry_after_seconds, 1);
  EXPECT_TRUE(seat_of(2).Hold(1).ok());
  first = {};
  EXPECT_TRUE(seat_of(1).Hold(1).ok());
}

TEST(InflightLimiterTest, BoundsTheBytesThatAllUsersHold) {
  InflightLimiter limiter({.bytes = 100});
  std::vector<InflightLimiter::Seat> seats;
  for (uint64_t user = 1; user <= 4; ++user) {
    seats.push_back(limiter.Admit(RequestKind::kReadOnly, {user, user}).value());
    EXPECT_EQ(seats.back().Hold(70).ok(), user < 4);
  }
}

TEST(RecentCostsTest, OverlooksOneBriefOverrunAndTellsBriefFromSlow) {
  constexpr uint64_t kSort = 0x123456789abcdef;
  RecentCosts costs;
  const auto after = [&](int times, int milliseconds) {
    for (int i = 0; i < times; ++i) costs.Record(kSort, std::chrono::milliseconds(milliseconds));
    return costs.Of(kSort);
  };
  EXPECT_EQ(after(1, 2), RecentCosts::Weight::kLight);
  EXPECT_EQ(after(2, 2), RecentCosts::Weight::kBrief);
  EXPECT_EQ(after(1, 50), RecentCosts::Weight::kSlow);
  EXPECT_EQ(after(200, 0), RecentCosts::Weight::kSlow);
  EXPECT_EQ(after(10, 0), RecentCosts::Weight::kLight);
}

TEST(WritePacerTest, SpacesOneUsersLargeWritesOnlyWhileTheyMeetSmallOnes) {
  using std::chrono::milliseconds;
  const Deadline start(std::chrono::hours(1));
  WritePacer pacer;
  const auto delay = [&](uint64_t user, milliseconds at) { return pacer.Book(user, 1 << 20, start + at) - start - at; };
  pacer.NoteSmall(start);
  EXPECT_EQ(delay(1, milliseconds(0)), milliseconds(0));
  EXPECT_EQ(delay(1, milliseconds(0)), milliseconds(0));
  pacer.BeginLarge();
  pacer.NoteSmall(start);
  pacer.EndLarge();
  EXPECT_EQ(delay(1, milliseconds(100)), milliseconds(400));
  EXPECT_EQ(delay(2, milliseconds(100)), milliseconds(0));
  EXPECT_EQ(delay(1, milliseconds(700)), milliseconds(300));
  EXPECT_EQ(delay(1, milliseconds(1000)), milliseconds(0));
}

TEST(SharedEncodingTest, IsMadeOnceWhileItIsHeld) {
  const Bytes source = Share("source");
  int made = 0;
  const auto encoded = [&](std::string_view form) {
    return SharedEncoding(source, form, [&] { return std::to_string(++made); });
  };
  Bytes held = encoded("a");
  EXPECT_EQ(encoded("a"), held);
  EXPECT_EQ(*encoded("b"), "2");
  held.reset();
  EXPECT_EQ(source.use_count(), 1);
  EXPECT_EQ(*encoded("a"), "3");
}

class FlowControlTest : public ServedKinds {
 protected:
  static Call Writing(std::string user, std::string name, size_t bytes = 0) {
    Call call{{std::move(user)}, {client::Verb::kPatch, {"", "v1", "configmaps"}, "default", std::move(name)}};
    call.request.body.resize(bytes);
    return call;
  }

  bool RunsApart(const Call& call, std::clock_t cpu_time = 0) {
    bool apart = false;
    const auto step = [&]() -> Result<> {
      apart = BackgroundLoop::IsCurrent();
      for (const std::clock_t start = std::clock(); std::clock() - start < cpu_time;) continue;
      return {};
    };
    control_.Admit(call)->Run(step).value();
    return apart;
  }

  FlowControl control_{registry_, {}};
};

TEST_F(FlowControlTest, AWriteRunsApartIfItsBodyOrItsObjectIsLarge) {
  Create("v1 configmaps", fmt::format("{{metadata: {{name: large}}, data: {{a: {}}}}}", std::string(50000, 'x')))
      .value();
  EXPECT_FALSE(RunsApart(Writing("ann", "small")));
  EXPECT_TRUE(RunsApart(Writing("ann", "small", 50000)));
  EXPECT_TRUE(RunsApart(Writing("ann", "large")));
}

TEST_F(FlowControlTest, ALargeWriteWaitsItsTurnIfTheLastOneMetASmallOne) {
  struct Meanwhile : AdmissionPlugin {
    Result<> Validate(const Change& /*change*/) override {
      std::exchange(once, [] {})();
      return {};
    }
    std::function<void()> once;
  };
  const auto create = [&](std::string user, size_t bytes) {
    Call call = Writing(std::move(user), "");
    call.user.groups = {"system:masters"};
    call.request.verb = client::Verb::kCreate;
    call.request.format = client::BodyFormat::kJson;
    call.request.body = R"({"metadata": {"generateName": "a-"}})" + std::string(bytes, ' ');
    control_.Admit(call)->Serve(registry_, call).value();
  };
  const auto meanwhile = std::make_shared<Meanwhile>();
  meanwhile->once = [&] { create("bob", 0); };
  registry_.AddAdmission(meanwhile);
  const Deadline earliest = After(std::chrono::milliseconds(125));
  create("ann", WritePacer::kPacedBytes);
  create("ann", WritePacer::kPacedBytes);
  EXPECT_GE(After({}), earliest);
}

TEST_F(FlowControlTest, ARequestRunsApartIfTheLastOneLikeItWasCostly) {
  EXPECT_FALSE(RunsApart(Writing("ann", "a"), CLOCKS_PER_SEC / 50));
  EXPECT_TRUE(RunsApart(Writing("ann", "b")));
  EXPECT_FALSE(RunsApart(Writing("bob", "a")));
  for (int cheap = 0; cheap < 2000 && RunsApart(Writing("ann", "a"));) ++cheap;
  EXPECT_FALSE(RunsApart(Writing("ann", "a")));
}

TEST_F(FlowControlTest, OneUsersHeavyWorkHoldsUpNobodyElses) {
  std::mutex blocker;
  std::unique_lock blocked(blocker);
  Signal begun;
  Loop loop;
  for (int i = 0; i < 20; ++i) {
    loop.Spawn([&] {
      const auto keep_thread = [&]() -> Result<> {
        begun.Notify();
        const std::lock_guard wait(blocker);
        return {};
      };
      control_.Admit(Writing("flooder", "a", 50000))->Run(keep_thread).value();
    });
  }
  begun.Wait();
  Signal served;
  loop.Spawn([&] {
    EXPECT_TRUE(RunsApart(Writing("ann", "a", 50000)));
    RunsApart(Writing("flooder", "b"), CLOCKS_PER_SEC / 50);
    EXPECT_TRUE(RunsApart(Writing("flooder", "b")));  // Its small writes do not queue behind its large ones either.
    served.Notify();
  });
  EXPECT_TRUE(served.Wait(After(std::chrono::minutes(1))));
  blocked.unlock();
}

}  // namespace
}  // namespace skiff::apiserver
