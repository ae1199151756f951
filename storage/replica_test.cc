#include "storage/replica.h"

#include <gtest/gtest.h>

#include <future>

namespace skiff::storage {

class ReplicaLocksTest : public ::testing::Test {
 protected:
  ReplicaLocksTest() { replica_.Publish({{kFirstRevision + 1, "pods/a", "1"}}); }

  std::mutex& lock_of_lists() { return replica_.list_mutex_; }
  std::mutex& lock_of_the_rest() { return replica_.mutex_; }

  static bool Passes(std::mutex& held, const std::function<bool()>& read) {
    std::future<bool> outcome;
    const std::lock_guard lock(held);
    outcome = std::async(std::launch::async, read);
    return outcome.wait_for(std::chrono::seconds(30)) == std::future_status::ready && outcome.get();
  }

  Replica replica_{StoreOptions()};
};

// Neither takes the other's lock, so it makes no difference how long the list is.
TEST_F(ReplicaLocksTest, GetsAndWatchesPassAList) {
  EXPECT_TRUE(Passes(lock_of_the_rest(), [&] { return replica_.List({.prefix = "pods/"})->records.size() == 1; }));
  EXPECT_TRUE(Passes(lock_of_lists(), [&] { return replica_.Get("pods/a") != nullptr; }));
  EXPECT_TRUE(
      Passes(lock_of_lists(), [&] { return replica_.Watch("pods/", kFirstRevision)->Next(kNever)->size() == 1; }));
}

}  // namespace skiff::storage
