#include "controllers/servicecidr/plan.h"

#include "controllers/testing/objects.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::controllers {
namespace {

TEST(IpAddressPlan, FollowsTheServiceAndLeavesOthersAddressesAlone) {
  using Lines = std::vector<std::string>;
  const Key web = KeyFor<core::v1::Service>("default", "web");
  const Key db = KeyFor<core::v1::Service>("default", "db");
  auto address = Written<networking::v1::IPAddress>(PlanIpAddress("10.96.0.7", &web, nullptr));
  EXPECT_EQ(address.spec().parent_ref().name(), "web");
  const Object made = Digest(address);
  EXPECT_EQ(Outline(PlanIpAddress("10.96.0.7", &web, &made)), Lines());
  EXPECT_EQ(Outline(PlanIpAddress("10.96.0.7", &db, &made)), Lines{"delete ipaddresses 10.96.0.7"});
  EXPECT_EQ(Outline(PlanIpAddress("10.96.0.7", nullptr, &made)), Lines{"delete ipaddresses 10.96.0.7"});
  address.mutable_metadata()->clear_labels();
  const Object foreign = Digest(address);
  EXPECT_EQ(Outline(PlanIpAddress("10.96.0.7", nullptr, &foreign)), Lines());
}

TEST(ServiceCidrPlan, KeepsADeletedRangeWhileAnAddressNeedsIt) {
  auto cidr = FromYaml<networking::v1::ServiceCIDR>("{metadata: {name: extra}, spec: {cidrs: [10.0.0.0/24]}}");
  const std::vector<api::IpAddress> taken = {{.bytes = {10, 0, 0, 7}}};
  std::vector<api::IpRange> others;
  const auto step = [&] {
    const Plan plan = PlanServiceCidr(cidr, others, taken, kNoon);
    if (!plan.stages.empty()) cidr = Written<networking::v1::ServiceCIDR>(plan);
    return !plan.stages.empty();
  };
  EXPECT_TRUE(step() && step() && !step());
  EXPECT_EQ(cidr.status().conditions(0).status(), "True");
  *cidr.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(kNoon);
  EXPECT_TRUE(step() && !step());
  EXPECT_EQ(cidr.status().conditions(0).reason(), "Terminating");
  others.push_back({{.bytes = {10}}, 8});
  EXPECT_TRUE(step());
  EXPECT_EQ(cidr.metadata().finalizers_size(), 0);
}

}  // namespace
}  // namespace skiff::controllers
