#include "apiserver/setup.h"

#include "apiserver/admission/plugins.h"
#include "apiserver/auth/auth.h"
#include "apiserver/custom/definition.h"
#include "apiserver/custom/definition_strategy.h"
#include "apiserver/kinds/builtin.h"
#include "apiserver/kinds/component_statuses.h"
#include "apiserver/metrics/metrics.h"
#include "apiserver/rollout/rollback.h"
#include "proto/core/v1/component_status.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {
namespace {

std::string BuiltinDeprecation(const api::Resource& resource) {
  if (&resource == &api::ResourceOf<core::v1::ComponentStatus>()) return "v1 ComponentStatus is deprecated in v1.19+";
  if (&resource != &api::ResourceOf<core::v1::Endpoints>()) return "";
  return "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice";
}

Kind BuiltinKind(const api::Resource& resource, const KindOptions& options) {
  if (&resource == &DefinitionResource()) return {resource, DefinitionStrategy()};
  if (resource.stored_as.empty())
    return {
        .resource = resource, .deprecation = BuiltinDeprecation(resource), .json_only = IsMetricsResource(resource)};
  return {
      .resource = resource, .strategy = StrategyFor(resource, options), .deprecation = BuiltinDeprecation(resource)};
}

}  // namespace

std::shared_ptr<Authenticator> SetUp(Registry& registry, const SetupOptions& options) {
  const KindOptions rules{options.service_cluster_ip_range};
  Kinds kinds;
  for (const api::Resource& resource : api::BuiltinResources()) {
    kinds.push_back(std::make_shared<const Kind>(BuiltinKind(resource, rules)));
  }
  registry.catalog().SetBuiltin(std::move(kinds));
  InstallKindHandlers(registry);
  registry.AddHandler("componentstatuses", ComponentStatusHandler(registry, options.controllers));
  InstallMetricsApi(registry);
  for (const char* route : {"deployments.apps/rollback", "statefulsets.apps/rollback", "daemonsets.apps/rollback"}) {
    registry.AddHandler(route, std::bind_front(ServeRollback, std::ref(registry)));
  }

  const auto authorizer = std::make_shared<RbacAuthorizer>(registry);
  std::shared_ptr<Authenticator> authenticator =
      InstallAuth(registry, authorizer, {options.admin_token, options.signing_key});
  InstallAdmissionPlugins(registry, {authorizer, InstallDefinedKinds(registry)}, options.disabled_admission_plugins);
  return authenticator;
}

}  // namespace skiff::apiserver
