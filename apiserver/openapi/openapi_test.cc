#include "apiserver/openapi/openapi.h"

#include <gtest/gtest.h>

#include "apiserver/openapi/descriptions.h"

namespace skiff::apiserver {
namespace {

class OpenApiPages : public ::testing::Test {
 protected:
  OpenApiPages() {
    Kinds kinds;
    for (const api::Resource& resource : api::BuiltinResources())
      kinds.push_back(std::make_shared<Kind>(Kind{resource}));
    catalog_.SetBuiltin(std::move(kinds));
    catalog_.SetCustom([this] { return custom_; });
  }

  api::Json Page(std::string path) { return *api::ParseJson(openapi_.Serve({.path = std::move(path)}).value().body); }

  void DefineWidget(std::string_view schema) {
    const api::Resource widgets = {.id = {"example.com", "v1", "widgets"},
                                   .type = api::TypeNamed("example.com/v1", "Widget"),
                                   .list_kind = "WidgetList",
                                   .verbs = {"list", "patch"}};
    custom_ = std::make_shared<Kinds>(1, std::make_shared<Kind>(Kind{widgets, nullptr, *api::ParseJson(schema)}));
  }

  static void ExpectReferencesResolve(const api::Json& value, const api::Json& document) {
    for (const api::Json& element : api::ArrayAt(value, "")) ExpectReferencesResolve(element, document);
    if (!value.is_object()) return;
    for (const auto& member : value.get_object()) ExpectReferencesResolve(member.value(), document);
    const std::string_view target = api::TextAt(value, "$ref");
    boost::system::error_code absent;
    EXPECT_TRUE(target.empty() || document.find_pointer(target.substr(1), absent) != nullptr) << target;
  }

  Catalog catalog_;
  std::shared_ptr<const Kinds> custom_ = std::make_shared<Kinds>();
  OpenApi openapi_{catalog_};
};

TEST_F(OpenApiPages, EveryListedDocumentIsCompleteInItself) {
  const api::Json index = Page("/openapi/v3");
  ASSERT_TRUE(index.at("paths").as_object().contains("api/v1"));
  for (const auto& listed : index.at("paths").as_object()) {
    const api::Json document = Page(std::string(Cut(api::TextAt(listed.value(), "serverRelativeURL"), '?').first));
    ExpectReferencesResolve(document, document);
  }
  EXPECT_FALSE(openapi_.Serve({.path = "/openapi/v3/apis/absent/v1"}));
}

TEST_F(OpenApiPages, TellKubectlHowToPatchAndValidate) {
  const api::Json apps = Page("/openapi/v3/apis/apps/v1");
  const api::Json& patch = apps.at("paths").at("/apis/apps/v1/namespaces/{namespace}/deployments/{name}").at("patch");
  EXPECT_EQ(api::TextAt(patch, "x-kubernetes-group-version-kind.kind"), "Deployment");
  EXPECT_EQ(patch.at("parameters").at(2).at("name"), "fieldValidation");
  const api::Json& pod = apps.at("components").at("schemas").at("io.k8s.api.core.v1.PodSpec");
  EXPECT_EQ(api::TextAt(pod, "properties.volumes.x-kubernetes-patch-strategy"), "merge,retainKeys");
  EXPECT_EQ(api::TextAt(pod, "properties.volumes.x-kubernetes-patch-merge-key"), "name");
  EXPECT_EQ(api::TextAt(pod, "properties.tolerations.x-kubernetes-list-type"), "atomic");
}

TEST_F(OpenApiPages, FollowTheDefinitionsOfCustomKinds) {
  const auto url = [&] { return Page("/openapi/v3").at("paths").at("apis/example.com/v1"); };
  DefineWidget(R"({"type":"object"})");
  const api::Json first = url();
  Page("/openapi/v3/apis/example.com/v1");
  DefineWidget(R"({"type":"object","properties":{"size":{"type":"integer"}}})");
  EXPECT_NE(url(), first);
  const api::Json document = Page("/openapi/v3/apis/example.com/v1");
  EXPECT_EQ(api::TextAt(document.at("components").at("schemas").at("com.example.v1.Widget"), "properties.size.type"),
            "integer");
  ExpectReferencesResolve(document, document);
}

TEST_F(OpenApiPages, AnswerAKnownTagWithoutABody) {
  net::HttpRequest request = {.path = "/openapi/v3"};
  request.headers.emplace_back("If-None-Match", net::Header(openapi_.Serve(request)->headers, "ETag"));
  EXPECT_EQ(openapi_.Serve(request)->status, 304);
}

TEST_F(OpenApiPages, DescribeDefinitionsUnderKubernetesNames) {
  const api::Json document = Page("/openapi/v2");
  const auto properties = [&](const std::string& name) {
    return document.at("definitions")
        .at("io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1." + name)
        .at("properties");
  };
  EXPECT_EQ(api::TextAt(properties("CustomResourceDefinitionSpec"), "versions.type"), "array");
  EXPECT_TRUE(api::TextAt(properties("JSONSchemaProps"), "not.$ref").ends_with(".JSONSchemaProps"));
  EXPECT_EQ(api::TextAt(properties("JSONSchemaProps"), "maximum.type"), "number");
}

TEST_F(OpenApiPages, EveryDescriptionIsOfAFieldThatExists) {
  const api::Json document = Page("/openapi/v2");
  ExpectReferencesResolve(document, document);
  const std::string text = api::JsonText(document) + api::JsonText(Page("/openapi/v3/apis/apps/v1"));
  for (const FieldDescription& description : FieldDescriptions()) {
    EXPECT_NE(text.find(description.text), std::string::npos) << description.message << "." << description.field;
  }
}

}  // namespace
}  // namespace skiff::apiserver
