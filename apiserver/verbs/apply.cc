#include "apiserver/verbs/apply.h"

#include "api/managed/ownership.h"
#include "api/object.h"
#include "api/status.h"
#include "apiserver/registry/decode.h"
#include "apiserver/verbs/pipeline.h"

namespace skiff::apiserver {

Result<client::Response> ApplyObject(Registry& registry, Call& call, const Kind& kind, const api::Json& configuration) {
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(attempt.LoadOrPermitCreation());
    if (!attempt.exists() && !api::TextAt(configuration, "metadata.uid").empty()) {
      return api::Conflict(kind.resource.id, call.request.name, "the object has a uid, but no such object exists");
    }
    api::FieldWarnings warnings;
    const api::FieldManager manager{ManagerName(call), call.request.subresource, registry.clock().Now()};
    const std::string merged = SKIFF_TRY(
        api::ServerSideApply(kind.resource, attempt.live(), configuration, manager, call.request.force, &warnings));
    SKIFF_TRY(ReportFieldWarnings(call, kind.resource.type, warnings));
    api::Message* object = ParseOwnHalf(attempt, merged);
    if (api::MetadataOf(*object).name().empty()) api::MutableMetadataOf(*object).set_name(call.request.name);
    return RunPipeline(attempt, object, Ownership::kLeave);
  });
}

}  // namespace skiff::apiserver
