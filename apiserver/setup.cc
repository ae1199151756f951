#include "apiserver/setup.h"

#include "apiserver/admission/namespace_lifecycle.h"
#include "apiserver/apply/apply.h"
#include "apiserver/auth/auth.h"
#include "apiserver/custom/custom.h"
#include "apiserver/kinds/builtin.h"
#include "apiserver/metrics/metrics.h"
#include "apiserver/rollout/rollout.h"
#include "apiserver/webhooks/webhooks.h"

namespace skiff::apiserver {
namespace {

Kinds BuiltinKinds(const KindOptions& options) {
  Kinds kinds;
  for (const api::Resource& resource : api::BuiltinResources()) {
    Kind kind{resource};
    if (resource.id.group == "apiextensions.k8s.io") {
      kind.strategy = DefinitionStrategy();
    } else if (!resource.stored_as.empty()) {
      kind.strategy = StrategyFor(resource, options);
    }
    kinds.push_back(std::make_shared<const Kind>(std::move(kind)));
  }
  return kinds;
}

}  // namespace

std::shared_ptr<Authenticator> SetUp(Registry& registry, const SetupOptions& options) {
  registry.catalog().SetBuiltin(BuiltinKinds({options.service_cluster_ip_range}));
  InstallKindHandlers(registry);
  InstallMetrics(registry);

  // Admission runs in this order. skiff's own steps look at what the client asked for, so they precede webhooks.
  InstallNamespaceLifecycle(registry);
  std::shared_ptr<Authenticator> authenticator = InstallAuth(registry, {options.admin_token, options.signing_key});
  InstallRollouts(registry);
  InstallApplyAids(registry);
  InstallWebhooks(registry);
  InstallCustomResources(registry);  // Last, since it resumes interrupted deletions.
  return authenticator;
}

}  // namespace skiff::apiserver
