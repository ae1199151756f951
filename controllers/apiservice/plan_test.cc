#include "controllers/apiservice/plan.h"

#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

TEST(ApiServicePlan, SaysHowFarTheWayToAReadyEndpointGoes) {
  auto registration = FromYaml<apiregistration::v1::APIService>("spec: {service: {namespace: a, name: b, port: 443}}");
  std::vector<discovery::v1::EndpointSlice> slices;
  const auto outcome = [&](const core::v1::Service* service) -> std::string {
    const Plan plan = PlanApiService(registration, service, slices, kNoon);
    if (plan.stages.empty()) return "no write";
    registration = Written<apiregistration::v1::APIService>(plan);
    return registration.status().conditions(0).status() + ' ' + registration.status().conditions(0).reason();
  };
  EXPECT_EQ(outcome(nullptr), "False ServiceNotFound");
  auto service = FromYaml<core::v1::Service>("spec: {ports: [{name: https, port: 80}]}");
  EXPECT_EQ(outcome(&service), "False ServicePortError");
  service.mutable_spec()->mutable_ports(0)->set_port(443);
  EXPECT_EQ(outcome(&service), "False EndpointsNotFound");
  slices.push_back(
      FromYaml<discovery::v1::EndpointSlice>("{ports: [{name: https}], endpoints: [{conditions: {ready: false}}]}"));
  slices.push_back(
      FromYaml<discovery::v1::EndpointSlice>("{ports: [{name: other}], endpoints: [{conditions: {ready: true}}]}"));
  EXPECT_EQ(outcome(&service), "False MissingEndpoints");
  slices[0].mutable_endpoints(0)->mutable_conditions()->set_ready(true);
  EXPECT_EQ(outcome(&service), "True Passed");
  EXPECT_EQ(outcome(&service), "no write");
}

}  // namespace
}  // namespace skiff::controllers
