#include "controllers/leaderelection/leader_elector.h"

#include <gtest/gtest.h>

#include <chrono>

#include "e2e/harness/cluster.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace {

class ElectionTest : public testing::Test {
 protected:
  static bool Wins(LeaderElector& elector) { return elector.TryAcquireOrRenew().ok() && elector.IsLeader(); }

  static bool CanWrite(client::Client& client) {
    core::v1::Namespace created;
    created.mutable_metadata()->set_generate_name("written-");
    return client::Typed<core::v1::Namespace>(client, "").Create(created).ok();
  }

  coordination::v1::LeaseSpec Lease() {
    return cluster_.Objects<coordination::v1::Lease>("kube-system").Get(std::string(kLeaseName))->spec();
  }

  harness::Cluster cluster_;
  Deadline now_;
  LeaderElector first_{cluster_.client(), "first", [this] { return now_; }};
  LeaderElector second_{cluster_.client(), "second", [this] { return now_; }};
};

TEST_F(ElectionTest, ALeaderThatRenewsKeepsTheLease) {
  for (int round = 0; round < 20; ++round, now_ += kRetryPeriod) {
    EXPECT_TRUE(Wins(first_));
    EXPECT_FALSE(Wins(second_));
  }
  EXPECT_TRUE(CanWrite(first_.fenced_client()));
  EXPECT_FALSE(CanWrite(second_.fenced_client()));
  EXPECT_EQ(Lease().lease_transitions(), 0);
}

TEST_F(ElectionTest, ASilentLeaderStopsWritingBeforeItsRivalStarts) {
  EXPECT_TRUE(Wins(first_));
  EXPECT_FALSE(Wins(second_));
  now_ += kRenewDeadline;
  EXPECT_FALSE(CanWrite(first_.fenced_client()));
  EXPECT_FALSE(Wins(second_));
  now_ += kLeaseDuration - kRenewDeadline;
  EXPECT_TRUE(Wins(second_));
  EXPECT_FALSE(Wins(first_));
  EXPECT_EQ(Lease().holder_identity(), "second");
  EXPECT_EQ(Lease().lease_transitions(), 1);
}

TEST_F(ElectionTest, ALeaderStopsAtOnceIfTheLeaseIsGivenAway) {
  EXPECT_TRUE(Wins(first_));
  cluster_.Objects<coordination::v1::Lease>("kube-system")
      .Patch(std::string(kLeaseName), R"({"spec":{"holderIdentity":"other"}})")
      .value();
  EXPECT_FALSE(Wins(first_));
}

TEST_F(ElectionTest, ARenewalWhoseReplyIsLostDoesNotCount) {
  EXPECT_TRUE(Wins(first_));
  v1::Fault fault;
  fault.set_verb("update");
  fault.set_effect("lost-reply");
  fault.set_times(1);
  cluster_.controls().AddFault(fault).value();
  now_ += kRenewDeadline;
  EXPECT_FALSE(first_.TryAcquireOrRenew().ok());
  EXPECT_FALSE(first_.IsLeader());
  EXPECT_TRUE(Wins(first_));
}

TEST_F(ElectionTest, ResigningHandsOverAtOnce) {
  EXPECT_TRUE(Wins(first_));
  first_.Release().value();
  EXPECT_FALSE(first_.IsLeader());
  EXPECT_TRUE(Wins(second_));
}

}  // namespace
}  // namespace skiff::controllers
