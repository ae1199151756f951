#include "base/fiber.h"

#include <gtest/gtest.h>

#include <vector>

namespace skiff {
namespace {

using namespace std::chrono_literals;

void RunOnFiber(const std::function<void()>& body) {
  Loop loop;
  loop.Spawn(body);
}

TEST(Signal, KeepsOneNoticeForTheNextWait) {
  const auto check = [] {
    Signal signal;
    signal.Notify();
    signal.Notify();
    EXPECT_TRUE(signal.Wait());
    EXPECT_FALSE(signal.Wait(After(0s)));
  };
  check();
  RunOnFiber(check);
}

TEST(Signal, AWaitingFiberLeavesItsLoopToOthers) {
  Signal signal;
  std::vector<int> order;
  {
    Loop loop;
    loop.Spawn([&] {
      signal.Wait();
      order.push_back(2);
    });
    loop.Spawn([&] {
      order.push_back(1);
      signal.Notify();
    });
  }
  EXPECT_EQ(order, (std::vector{1, 2}));
}

TEST(Signal, AnEarlierDeadlineIsNotHeldUpByALaterOne) {
  Signal patient;
  Loop loop;
  loop.Spawn([&] { EXPECT_TRUE(patient.Wait(After(1h))); });
  loop.Spawn([&] {
    EXPECT_FALSE(Signal().Wait(After(1ns)));
    patient.Notify();
  });
}

TEST(FiberMutex, ExcludesAcrossWaitsAndLoops) {
  FiberMutex mutex;
  int total = 0;
  Loop loops[2];
  TaskGroup tasks;
  for (int i = 0; i < 200; ++i) {
    tasks.Spawn(loops[i % 2], [&] {
      const std::lock_guard lock(mutex);
      const int read = total;
      Yield();
      total = read + 1;
    });
  }
  tasks.Join();
  EXPECT_EQ(total, 200);
}

TEST(ForEachConcurrently, StartsInOrderAndKeepsToItsWidth) {
  RunOnFiber([] {
    std::vector<size_t> started;
    int waiting = 0;
    int most_waiting = 0;
    ForEachConcurrently(6, 3, [&](size_t index) {
      started.push_back(index);
      most_waiting = std::max(most_waiting, ++waiting);
      Yield();
      --waiting;
    });
    EXPECT_EQ(started, (std::vector<size_t>{0, 1, 2, 3, 4, 5}));
    EXPECT_EQ(most_waiting, 3);
    EXPECT_EQ(waiting, 0);
  });
}

}  // namespace
}  // namespace skiff
