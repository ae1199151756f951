#include "apiserver/verbs/create.h"

#include "api/object.h"
#include "api/status.h"
#include "apiserver/registry/decode.h"
#include "apiserver/verbs/pipeline.h"

namespace skiff::apiserver {

Result<client::Response> CreateObject(Registry& registry, Call& call, const Kind& kind) {
  const std::string requested = SKIFF_TRY(DecodeObject(call, kind.resource.type, kind.strategy.get()));
  const api::MetaView metadata(requested);
  if (!metadata.resource_version().empty() && metadata.resource_version() != "0") {
    return Fail(Reason::kBadRequest, "resourceVersion should not be set on objects to be created");
  }
  call.request.name = metadata.name();
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    Attempt::Outcome outcome = RunPipeline(attempt, ParseOwnHalf(attempt, requested), Ownership::kRecord);
    // A generated name that is taken is generated again.
    const bool overtaken = outcome.ok() && !*outcome;
    if (!overtaken || metadata.name().empty()) return outcome;
    const Bytes holder = registry.Read(kind.resource, call.request.namespace_name, metadata.name());
    if (!holder) return outcome;
    const Error taken = api::AlreadyExists(kind.resource.id, metadata.name());
    // Operators match on these words.
    return api::MetaView(*holder).terminating() ? Within("object is being deleted", taken) : taken;
  });
}

}  // namespace skiff::apiserver
