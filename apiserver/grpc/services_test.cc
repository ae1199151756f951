#include "apiserver/grpc/services.h"

#include <google/protobuf/descriptor.h>
#include <gtest/gtest.h>

#include "proto/apps/v1/set_rollback.pb.h"
#include "proto/rpc/workloads.pb.h"

namespace skiff::apiserver {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

void ExpectFieldsAmong(const Descriptor& message, const Descriptor& model) {
  for (int i = 0; i < message.field_count(); ++i) {
    const FieldDescriptor& field = *message.field(i);
    const FieldDescriptor* counterpart = model.FindFieldByNumber(field.number());
    if (field.name() == "replicas") {
      EXPECT_EQ(counterpart, nullptr);
      continue;
    }
    ASSERT_NE(counterpart, nullptr) << field.full_name();
    EXPECT_EQ(counterpart->name(), field.name() == "rollback" ? "object" : field.name()) << field.full_name();
    EXPECT_TRUE(counterpart->type() == field.type() || counterpart->name() == "object") << field.full_name();
  }
}

// One handler reads and writes for all these services, which works only while their messages agree.
TEST(GrpcServicesTest, TheWorkloadServicesShareTheirFieldNumbers) {
  for (const std::string name :
       {"Deployments", "ReplicaSets", "StatefulSets", "DaemonSets", "Jobs", "Pods", "Autoscalers"}) {
    const google::protobuf::ServiceDescriptor& service = *FindGrpcService("skiff.v1." + name);
    for (int i = 0; i < service.method_count(); ++i)
      ExpectFieldsAmong(*service.method(i)->input_type(), *v1::ObjectRequest::descriptor());
    ExpectFieldsAmong(*service.FindMethodByName("List")->output_type(), *v1::PodList::descriptor());
    ExpectFieldsAmong(*service.FindMethodByName("Watch")->output_type(), *v1::PodEvent::descriptor());
  }
}

TEST(GrpcServicesTest, EveryKindsRollbackReadsAsADeploymentRollback) {
  const Descriptor& model = *apps::v1::DeploymentRollback::descriptor();
  for (const Descriptor* body :
       {apps::v1::StatefulSetRollback::descriptor(), apps::v1::DaemonSetRollback::descriptor()}) {
    EXPECT_EQ(body->field_count(), model.field_count());
    ExpectFieldsAmong(*body, model);
  }
}

}  // namespace
}  // namespace skiff::apiserver
