#include "apiserver/verbs/update.h"

#include "api/object.h"
#include "api/status.h"
#include "apiserver/registry/decode.h"
#include "apiserver/verbs/pipeline.h"

namespace skiff::apiserver {

Result<client::Response> UpdateObject(Registry& registry, Call& call, const Kind& kind) {
  const std::string requested = SKIFF_TRY(DecodeObject(call, kind.resource.type, kind.strategy.get()));
  const api::MetaView metadata(requested);
  SKIFF_TRY(CheckName(call.request, metadata.name()));
  const Strategy::Traits traits = kind.strategy->traits();
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(traits.create_on_update ? attempt.LoadOrPermitCreation() : attempt.LoadExisting());
    if (attempt.exists()) {
      if (traits.update_needs_version && metadata.resource_version().empty()) {
        return api::Invalid(
            kind.resource.id.group, kind.resource.id.name, call.request.name,
            {{"FieldValueInvalid", "Invalid value: 0: must be specified for an update", "metadata.resourceVersion"}});
      }
      SKIFF_TRY(CheckUid(call.request, metadata.uid(), api::MetaView(attempt.live()).uid()));
    }
    return RunPipeline(attempt, ParseOwnHalf(attempt, requested), Ownership::kRecord);
  });
}

Result<client::Response> EditObject(Registry& registry, Call& call, const Kind& kind,
                                    const std::function<Result<>(api::Message&)>& edit) {
  const Ownership ownership =
      kind.subresource_traits(call.request.subresource).creates ? Ownership::kLeave : Ownership::kRecord;
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(attempt.LoadExisting());
    api::Message* object = attempt.Parse(attempt.live());
    SKIFF_TRY(edit(*object));
    return RunPipeline(attempt, object, ownership);
  });
}

}  // namespace skiff::apiserver
