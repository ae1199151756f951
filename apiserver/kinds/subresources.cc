// Subresources of pods, namespaces and signing requests.

#include "apiserver/kinds/binding.h"
#include "apiserver/kinds/builtin.h"
#include "apiserver/kinds/eviction.h"
#include "apiserver/verbs/get.h"
#include "apiserver/verbs/patch.h"
#include "apiserver/verbs/update.h"

namespace skiff::apiserver {
namespace {

// For a subresource that reads and writes the whole object. The strategy decides which part of a write counts.
Handler WholeObjectHandler(Registry& registry) {
  return [&registry](Call& call, const Kind& kind) {
    if (call.request.verb == client::Verb::kGet) return GetObject(registry.store(), call.request, kind);
    if (call.request.verb == client::Verb::kPatch) return PatchObject(registry, call, kind);
    return UpdateObject(registry, call, kind);
  };
}

}  // namespace

void InstallKindHandlers(Registry& registry) {
  const Handler bind = [&registry](Call& call, const Kind& /*kind*/) { return BindPod(registry, call); };
  registry.AddHandler("pods/binding", bind);
  registry.AddHandler("bindings", bind);
  registry.AddHandler("pods/eviction", EvictionHandler(registry));
  for (const char* route : {"pods/ephemeralcontainers", "pods/resize", "namespaces/finalize",
                            "certificatesigningrequests.certificates.k8s.io/approval"}) {
    registry.AddHandler(route, WholeObjectHandler(registry));
  }
  for (const char* route : {"nodes/proxy", "pods/proxy", "services/proxy"}) {
    registry.AddHandler(route, [route](Call& /*call*/, const Kind& /*kind*/) -> Result<client::Response> {
      return Fail(Reason::kNotImplemented, "skiff does not implement {}", route);
    });
  }
}

}  // namespace skiff::apiserver
