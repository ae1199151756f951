// Subresources of pods and namespaces.

#include "apiserver/kinds/binding.h"
#include "apiserver/kinds/builtin.h"
#include "apiserver/kinds/eviction.h"
#include "apiserver/verbs/get.h"
#include "apiserver/verbs/update.h"

namespace skiff::apiserver {
namespace {

// For a subresource that shows the whole pod, and whose writes the node could not carry out.
Handler ReadOnlyPodView(Registry& registry, std::string_view what) {
  return [&registry, what](Call& call, const Kind& pods) -> Result<client::Response> {
    if (call.request.verb == client::Verb::kGet) return GetObject(registry.store(), call.request, pods);
    return Fail(Reason::kNotImplemented, "skiff does not implement {}", what);
  };
}

}  // namespace

void InstallKindHandlers(Registry& registry) {
  const Handler bind = [&registry](Call& call, const Kind& /*kind*/) { return BindPod(registry, call); };
  registry.AddHandler("pods/binding", bind);
  registry.AddHandler("bindings", bind);
  registry.AddHandler("pods/eviction", EvictionHandler(registry));
  registry.AddHandler("pods/ephemeralcontainers", ReadOnlyPodView(registry, "ephemeral containers"));
  registry.AddHandler("pods/resize", ReadOnlyPodView(registry, "resizing a running pod"));
  // An ordinary update, but the only one that the strategy lets change spec.finalizers.
  registry.AddHandler("namespaces/finalize",
                      [&registry](Call& call, const Kind& kind) { return UpdateObject(registry, call, kind); });
}

}  // namespace skiff::apiserver
