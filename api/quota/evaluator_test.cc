#include <gtest/gtest.h>

#include "api/codec.h"
#include "api/quota/ledger.h"
#include "proto/core/v1/claim.pb.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::api {
namespace {

template <typename T>
QuotaCharge QuotaChargeOfYaml(std::string_view object, std::string_view quota_spec = "{}") {
  const auto quota =
      Decode<core::v1::ResourceQuotaSpec>(*FromYamlText(TypeOf<core::v1::ResourceQuotaSpec>(), quota_spec));
  return ChargeOf(quota, ResourceOf<T>(), *FromYamlText(TypeOf<T>(), object));
}

std::string QuotaUsageText(const ResourceList& usage, std::string_view collection) {
  std::string text;
  for (const auto& [name, amount] : usage) {
    EXPECT_EQ(CollectionChargedFor(name), collection) << name;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, amount.Text());
  }
  return text;
}

TEST(QuotaEvaluator, ChargesEachKindUnderEveryNameThatLimitsIt) {
  EXPECT_EQ(QuotaUsageText(QuotaChargeOfYaml<core::v1::Pod>(R"(spec: {containers: [{resources: {
                requests: {cpu: 1, hugepages-2Mi: 2Mi, example.com/gpu: 1}, limits: {cpu: 2, example.com/gpu: 1}}}]})")
                               .usage,
                           "pods"),
            "count/pods=1 cpu=1 hugepages-2Mi=2Mi limits.cpu=2 pods=1 requests.cpu=1 requests.example.com/gpu=1 "
            "requests.hugepages-2Mi=2Mi");
  EXPECT_EQ(QuotaUsageText(QuotaChargeOfYaml<core::v1::Pod>("status: {phase: Failed}").usage, "pods"), "count/pods=1");
  EXPECT_EQ(
      QuotaUsageText(
          QuotaChargeOfYaml<core::v1::Service>(
              "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{nodePort: 30001}, {port: 1}]}")
              .usage,
          "services"),
      "count/services=1 services=1 services.loadbalancers=1 services.nodeports=1");
  EXPECT_EQ(
      QuotaUsageText(QuotaChargeOfYaml<core::v1::PersistentVolumeClaim>(
                         "{spec: {storageClassName: s, resources: {requests: {storage: 1Gi}}}, status: "
                         "{allocatedResources: {storage: 2Gi}}}")
                         .usage,
                     "persistentvolumeclaims"),
      "count/persistentvolumeclaims=1 persistentvolumeclaims=1 requests.storage=2Gi "
      "s.storageclass.storage.k8s.io/persistentvolumeclaims=1 s.storageclass.storage.k8s.io/requests.storage=2Gi");
  for (const char* name : {"count/events", "limits.example.com/gpu", "example.com/gpu"})
    EXPECT_EQ(CollectionChargedFor(name), "");
}

TEST(QuotaEvaluator, ChargesOnlyWhatIsInEveryScope) {
  const auto charged = [](std::string_view pod, std::string_view scopes) {
    return !QuotaChargeOfYaml<core::v1::Pod>(pod, scopes).usage.empty();
  };
  const char* not_low =
      "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [low]}]}";
  EXPECT_TRUE(charged("{}", not_low));
  EXPECT_FALSE(charged("spec: {priorityClassName: low}", not_low));
  EXPECT_FALSE(charged("{}", "scopes: [NotTerminating, PriorityClass]"));
  EXPECT_TRUE(
      charged("spec: {affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: "
              "{namespaceSelector: {}}}]}}}",
              "scopes: [CrossNamespacePodAffinity]"));
  EXPECT_TRUE(QuotaChargeOfYaml<core::v1::Service>("{}", "scopes: [NotTerminating]").usage.empty());
}

TEST(QuotaEvaluator, StopsChargingAPodThatIsStuckInItsDeletion) {
  QuotaLedger ledger;
  const QuotaCharge stuck = QuotaChargeOfYaml<core::v1::Pod>(
      "metadata: {deletionTimestamp: '1970-01-01T00:01:00Z', deletionGracePeriodSeconds: 30}");
  EXPECT_TRUE(ledger.Record("a", stuck));
  EXPECT_FALSE(ledger.Record("a", stuck));
  const Time lapse(std::chrono::seconds(91));
  EXPECT_EQ(ledger.NextLapse(Time()), lapse);
  EXPECT_EQ(QuotaUsageText(ledger.Used(Time()), "pods"), "count/pods=1 pods=1");
  EXPECT_EQ(QuotaUsageText(ledger.Used(lapse), "pods"), "count/pods=1 pods=0");
  ledger.Record("a", {});
  EXPECT_EQ(QuotaUsageText(ledger.Used(lapse), "pods"), "count/pods=0 pods=0");
}

}  // namespace
}  // namespace skiff::api
