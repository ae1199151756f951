#include "website.h"

#include "api/codec.h"

namespace website {
namespace {

using skiff::Result;
using skiff::api::IntegerAt;
using skiff::api::Json;
using skiff::api::JsonArray;
using skiff::api::JsonObject;
using skiff::api::TextAt;
using skiff::client::Request;
using skiff::client::Verb;

Json DeploymentFor(const Json& site) {
  const std::string_view name = TextAt(site, "metadata.name");
  const JsonObject labels{{"example.com/website", name}};
  // With this the garbage collector removes the Deployment when the Website goes.
  const JsonObject owner{{"apiVersion", kWebsites.ApiVersion()},
                         {"kind", "Website"},
                         {"name", name},
                         {"uid", TextAt(site, "metadata.uid")},
                         {"controller", true}};
  const JsonObject server{{"name", "server"}, {"image", TextAt(site, "spec.image")}};
  const JsonObject pod{{"metadata", JsonObject{{"labels", labels}}},
                       {"spec", JsonObject{{"containers", JsonArray(1, server)}}}};
  return JsonObject{
      {"apiVersion", "apps/v1"},
      {"kind", "Deployment"},
      {"metadata", JsonObject{{"name", name}, {"ownerReferences", JsonArray(1, owner)}}},
      {"spec", JsonObject{{"replicas", IntegerAt(site, "spec.replicas")},
                          {"selector", JsonObject{{"matchLabels", labels}}},
                          {"template", pod}}},
  };
}

Result<Json> Send(skiff::client::Client& client, Request request) {
  request.field_manager = "website-operator";
  const skiff::client::Response response = SKIFF_TRY(client.Do(std::move(request)));
  return skiff::api::ToJson(response.type, *response.object);
}

}  // namespace

Result<> Reconcile(skiff::client::Client& client, const std::string& namespace_name, const std::string& name) {
  const Result<Json> site = Send(client, {Verb::kGet, kWebsites, namespace_name, name});
  if (site.Is(skiff::Reason::kNotFound)) return {};
  if (!site.ok()) return site.error();

  Request apply{Verb::kPatch, {"apps", "v1", "deployments"}, namespace_name, name};
  apply.format = skiff::client::BodyFormat::kApply;
  apply.body = skiff::api::JsonText(DeploymentFor(*site));
  apply.force = true;
  apply.reason = "the Website asks for it";  // For `kubectl-lite why`.
  const Json deployment = SKIFF_TRY(Send(client, apply));

  Request report{Verb::kPatch, kWebsites, namespace_name, name, "status"};
  report.format = skiff::client::BodyFormat::kMergePatch;
  report.body = fmt::format(R"({{"status":{{"available":{}}}}})", IntegerAt(deployment, "status.availableReplicas"));
  SKIFF_TRY(Send(client, report));
  return {};
}

}  // namespace website
