#include "website.h"

#include <gtest/gtest.h>

#include "base/file.h"
#include "e2e/harness/cluster.h"

namespace website {
namespace {

using namespace std::chrono_literals;
using skiff::client::Verb;

// Each test has a cluster of its own, whose controllers act only when the test settles it or moves its clock.
class WebsiteTest : public testing::Test {
 protected:
  WebsiteTest() {
    cluster_.Apply(skiff::ReadFile("definition.yaml").value()).value();
    cluster_.Apply(skiff::ReadFile("blog.yaml").value()).value();
  }

  skiff::Result<> ReconcileBlog() {
    SKIFF_TRY(Reconcile(cluster_.client(), "default", "blog"));
    return cluster_.controls().Settle();
  }

  int64_t Available() {
    const skiff::client::Response blog = cluster_.client().Do({Verb::kGet, kWebsites, "default", "blog"}).value();
    return skiff::api::IntegerAt(skiff::api::ToJson(blog.type, *blog.object), "status.available");
  }

  skiff::harness::Cluster cluster_;
};

TEST_F(WebsiteTest, ReportsPodsOnceTheyAreAvailable) {
  ReconcileBlog().value();
  EXPECT_EQ(Available(), 0);
  ReconcileBlog().value();
  EXPECT_EQ(Available(), 2);
}

TEST_F(WebsiteTest, StaysUpThroughABrokenRelease) {
  ReconcileBlog().value();
  cluster_
      .Apply(
          "{apiVersion: example.com/v1, kind: Website, metadata: {name: blog}, spec: {image: 'blog:2-crash-loop', "
          "replicas: 2}}")
      .value();
  ReconcileBlog().value();
  cluster_.controls().Advance(1h).value();
  ReconcileBlog().value();
  EXPECT_EQ(cluster_.deployments().Get("blog")->status().unavailable_replicas(), 1);
  EXPECT_EQ(Available(), 2);
}

TEST_F(WebsiteTest, SurvivesALostReply) {
  skiff::v1::Fault fault;
  fault.set_resource("deployments");
  fault.set_effect("lost-reply");
  fault.set_times(1);
  cluster_.controls().AddFault(fault).value();
  EXPECT_TRUE(ReconcileBlog().Is(skiff::Reason::kTimeout));
  ReconcileBlog().value();
  EXPECT_EQ(cluster_.pods().List()->size(), 2U);
}

TEST_F(WebsiteTest, LeavesNothingBehind) {
  ReconcileBlog().value();
  ASSERT_EQ(cluster_.pods().List()->size(), 2U);
  cluster_.client().Do({Verb::kDelete, kWebsites, "default", "blog"}).value();
  ReconcileBlog().value();
  EXPECT_TRUE(cluster_.deployments().List()->empty());
  EXPECT_TRUE(cluster_.pods().List()->empty());
}

}  // namespace
}  // namespace website
