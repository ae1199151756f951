#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

class ServiceRanges : public ServedKinds {
 protected:
  ServiceRanges() : ServedKinds("10.96.0.0/30") {}

  // Its address, or why it was refused.
  std::string Expose(std::string_view fields = "") {
    const auto service = Create("v1 services", fmt::format("{{metadata: {{generateName: web-}}, spec: {{ports: "
                                                           "[{{port: 80}}], {}}}}}",
                                                           fields));
    return service.ok() ? std::string(api::TextAt(*service, "spec.clusterIP")) : Verdict(service);
  }
};

TEST_F(ServiceRanges, AnAddedServiceCidrServesOnceTheDefaultIsFull) {
  EXPECT_EQ(At(Get("networking.k8s.io/v1 servicecidrs kubernetes"), "spec.cidrs"), R"(["10.96.0.0/30"])");
  EXPECT_EQ(Expose(), "10.96.0.2");
  EXPECT_EQ(Expose(), "InternalError");
  EXPECT_EQ(Expose("clusterIP: 10.97.0.1"), "spec.clusterIPs=Invalid");
  Create("networking.k8s.io/v1 servicecidrs", "{metadata: {name: more}, spec: {cidrs: [10.97.0.0/30]}}").value();
  EXPECT_EQ(Expose("clusterIP: 10.97.0.1"), "10.97.0.1");
  EXPECT_EQ(Expose(), "10.97.0.2");
}

TEST_F(ServiceRanges, SomebodyElsesIpAddressIsNeverGivenOut) {
  Create("networking.k8s.io/v1 ipaddresses",
         "{metadata: {name: 10.96.0.2}, spec: {parentRef: {resource: gateways, name: a}}}")
      .value();
  EXPECT_EQ(Expose("clusterIP: 10.96.0.2"), "spec.clusterIPs=Invalid");
  EXPECT_EQ(Expose(), "InternalError");
}

TEST_F(ServiceRanges, TheDefaultServiceCidrFollowsTheFlag) {
  Bootstrap(registry_, "10.98.0.0/16").value();
  EXPECT_EQ(At(Get("networking.k8s.io/v1 servicecidrs kubernetes"), "spec.cidrs"), R"(["10.98.0.0/16"])");
}

}  // namespace
}  // namespace skiff::apiserver
