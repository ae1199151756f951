#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

class RuledKinds : public ServedKinds {
 protected:
  void StoreAsUnstructured(const std::string& name, std::string_view spec) {
    meta::v1::Unstructured object;
    object.mutable_metadata()->set_name(name);
    object.set_content(fmt::format(R"({{"apiVersion":"resource.k8s.io/v1","kind":"ResourceSlice","spec":{}}})", spec));
    store_->Write({"resourceslices.resource.k8s.io/" + name, 0, api::Encode(object)}).value();
  }
};

TEST_F(RuledKinds, AnObjectStoredBeforeItsKindHadAMessageStaysUsable) {
  StoreAsUnstructured("fits", R"({"devices":[{"name":"Not A Label","taints":[{"key":"a"}]}],"driver":"a"})");
  StoreAsUnstructured("misfit", R"({"driver":7})");
  const std::string fits = "resource.k8s.io/v1 resourceslices fits";
  const std::string misfit = "resource.k8s.io/v1 resourceslices misfit";
  EXPECT_EQ(At(Get(fits), "metadata.annotations"), "absent");
  EXPECT_EQ(At(Patch(fits, R"({"metadata": {"labels": {"a": "b"}}})"), "spec.devices"),
            R"([{"name":"Not A Label","taints":[{"effect":"","key":"a"}]}])");
  EXPECT_EQ(Verdict(Patch(fits, R"({"spec": {"devices": [{"name": "Nor This"}]}})")), "spec.devices[0].name=Invalid");
  EXPECT_NE(At(Get(misfit), "metadata.annotations").find(R"({\"driver\":7})"), std::string::npos);
  EXPECT_EQ(Verdict(Delete(misfit)), "ok");
}

TEST_F(RuledKinds, AGatedFieldIsDroppedWithAWarning) {
  const auto created =
      Create("resource.k8s.io/v1 deviceclasses", "{metadata: {name: a}, spec: {extendedResourceName: a/b}}");
  EXPECT_EQ(At(created, "spec"), "{}");
  ASSERT_EQ(warnings_.size(), 1);
  EXPECT_TRUE(warnings_[0].starts_with("spec.extendedResourceName is dropped")) << warnings_[0];
}

TEST_F(RuledKinds, TheFirstFlowSchemasAndLevelsPassValidation) {
  for (const char* plural : {"flowschemas", "prioritylevelconfigurations"}) {
    const KindPtr kind = registry_.catalog().Find({"flowcontrol.apiserver.k8s.io", "v1", plural});
    const std::vector<Bytes> stored = registry_.ReadAll(kind->resource);
    EXPECT_GE(stored.size(), 8);
    for (const Bytes& object : stored) {
      const std::string collection = fmt::format("flowcontrol.apiserver.k8s.io/v1 {}", plural);
      Delete(fmt::format("{} {}", collection, api::MetaView(*object).name())).value();
      EXPECT_EQ(Verdict(Create(collection, api::ToJsonText(kind->resource.type, api::WithResourceVersion(*object, 0)))),
                "ok");
    }
  }
}

TEST_F(RuledKinds, ADeviceClassCanBeGivenAQuota) {
  constexpr std::string_view kHard = R"({"hard": {"gpu.deviceclass.resource.k8s.io/devices": "2"}})";
  Create("v1 resourcequotas", fmt::format("{{metadata: {{name: a}}, spec: {}}}", kHard)).value();
  Patch("v1 resourcequotas a status", fmt::format(R"({{"status": {}}})", kHard)).value();
  const auto claim = [&](int count) {
    return Verdict(Create("resource.k8s.io/v1 resourceclaims",
                          fmt::format("{{metadata: {{generateName: a}}, spec: {{devices: {{requests: "
                                      "[{{name: a, exactly: {{deviceClassName: gpu, count: {}}}}}]}}}}}}",
                                      count)));
  };
  EXPECT_EQ(claim(2), "ok");
  EXPECT_EQ(claim(1), "Forbidden");
}

TEST_F(RuledKinds, AComponentThatRunsElsewhereIsNotCalledHealthy) {
  EXPECT_EQ(At(Get("v1 componentstatuses etcd-0"), "conditions"),
            R"([{"message":"ok","status":"True","type":"Healthy"}])");
  EXPECT_NE(At(Get("v1 componentstatuses scheduler"), "conditions").find("False"), std::string::npos);
  EXPECT_EQ(Verdict(Get("v1 componentstatuses other")), "NotFound");
}

}  // namespace
}  // namespace skiff::apiserver
