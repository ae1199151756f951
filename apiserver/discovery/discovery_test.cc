#include "apiserver/discovery/discovery.h"

#include <gmock/gmock.h>

#include "api/json.h"
#include "api/text/json_path.h"

namespace skiff::apiserver {
namespace {

using ::testing::ElementsAre;

class DiscoveryDocuments : public ::testing::Test {
 protected:
  DiscoveryDocuments() {
    Kinds builtin;
    for (const api::Resource& resource : api::BuiltinResources())
      builtin.push_back(std::make_shared<const Kind>(Kind{resource}));
    catalog_.SetBuiltin(std::move(builtin));
    auto custom = std::make_shared<Kinds>();
    for (const char* version : {"v1alpha1", "odd", "v1", "v2beta1", "v10", "v1beta2", "v1beta10"}) {
      custom->push_back(std::make_shared<const Kind>(Kind{{.id = {"example.test", version, "widgets"}}}));
    }
    catalog_.SetCustom([custom] { return custom; });
  }

  std::vector<std::string> Select(const std::string& path, std::string_view json_path, const std::string& accept = "") {
    const auto response = ServeDiscovery(catalog_, {.path = path, .headers = {{"Accept", accept}}});
    const api::Json body = api::ParseJson(response ? response->body : "{}").value();
    std::vector<std::string> texts;
    for (const api::Json* value : api::SelectJsonPath(body, json_path).value()) texts.emplace_back(value->as_string());
    return texts;
  }

  Catalog catalog_;
};

TEST_F(DiscoveryDocuments, OrderVersionsByKubernetesPreference) {
  EXPECT_THAT(Select("/apis/example.test", ".versions[*].version"),
              ElementsAre("v10", "v1", "v2beta1", "v1beta10", "v1beta2", "v1alpha1", "odd"));
  EXPECT_THAT(Select("/apis/", ".groups[?(@.name=='autoscaling')].preferredVersion.groupVersion"),
              ElementsAre("autoscaling/v2"));
}

TEST_F(DiscoveryDocuments, NameTheGroupOfASubresourceOnlyWhereItDiffers) {
  EXPECT_THAT(Select("/api/v1/", ".resources[?(@.name=='pods/eviction')].group"), ElementsAre("policy"));
  EXPECT_THAT(Select("/api/v1", ".resources[?(@.name=='pods/status')].kind"), ElementsAre("Pod"));
  EXPECT_THAT(Select("/api/v1", ".resources[?(@.name=='pods/status')].group"), ElementsAre());
}

TEST_F(DiscoveryDocuments, TakeTheFirstFormThatIsKnown) {
  const std::string aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
  EXPECT_THAT(Select("/api", ".kind", aggregated + ",application/json"), ElementsAre("APIGroupDiscoveryList"));
  EXPECT_THAT(Select("/api", ".kind", "application/json," + aggregated), ElementsAre("APIVersions"));
  EXPECT_THAT(Select("/apis", ".kind", "application/json;v=v3;as=APIGroupDiscoveryList, application/json"),
              ElementsAre("APIGroupList"));
  EXPECT_THAT(Select("/api", ".items[*].versions[*].resources[?(@.resource=='nodes')].scope", aggregated),
              ElementsAre("Cluster"));
}

TEST_F(DiscoveryDocuments, LeaveOtherPathsAlone) {
  for (const char* path : {"/api/v2", "/apis/absent", "/apis/apps/v2", "/apis/apps/v1/deployments", "/version"}) {
    EXPECT_FALSE(ServeDiscovery(catalog_, {.path = path})) << path;
  }
}

}  // namespace
}  // namespace skiff::apiserver
