#include "skiff/api_options.h"

#include "apiserver/admission/plugin_names.h"
#include "apiserver/aggregator/front_proxy.h"
#include "apiserver/bootstrap.h"
#include "base/file.h"
#include "base/text.h"
#include "controllers/known_controllers.h"

namespace skiff {
namespace {

// Controllers that run in another process are taken to be all there.
bool HasVolumesController(const Options& options) {
  return Contains(controllers::SelectControllers(options.controllers.value_or("*")).value_or({}), "volumes");
}

}  // namespace

Result<std::vector<std::string>> DisabledPluginsFor(const Options& options) {
  std::vector<std::string> disabled = options.disabled_admission_plugins;
  std::erase(disabled, "");
  for (const std::string& name : disabled) {
    const Result<> known = apiserver::CheckAdmissionPluginName(name);
    if (!known.ok()) return Within("--disable-admission-plugins", known.error());
  }
  // Nothing may be there to lift the finalizers. If kube-controller-manager is, it adds them too.
  if (!HasVolumesController(options)) disabled.emplace_back("StorageObjectInUseProtection");
  return disabled;
}

Result<> BootstrapFor(const Options& options, apiserver::Registry& registry) {
  using apiserver::StandardStorageClass;
  return apiserver::Bootstrap(
      registry, options.service_cluster_ip_range,
      HasVolumesController(options) ? StandardStorageClass::kCreate : StandardStorageClass::kOmit);
}

Result<std::string> ClientAuthoritiesFor(const Options& options, const Credentials& credentials) {
  std::string authorities = credentials.authority.certificate;
  if (!options.client_ca_file.empty()) authorities += SKIFF_TRY(ReadFile(options.client_ca_file));
  return authorities;
}

Result<> PublishAuthenticationFor(const Options& options, const Credentials& credentials,
                                  apiserver::Registry& registry) {
  if (!options.serve) return {};
  const std::string client_ca = WellFormed(SKIFF_TRY(ClientAuthoritiesFor(options, credentials)));
  return apiserver::PublishAuthentication(registry, client_ca, credentials.front_proxy_authority.certificate);
}

}  // namespace skiff
