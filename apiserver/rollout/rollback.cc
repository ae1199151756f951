#include "apiserver/rollout/rollback.h"

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "api/codec.h"
#include "api/rollout/revisions.h"
#include "api/status.h"
#include "apiserver/validation/validation.h"
#include "apiserver/verbs/pipeline.h"
#include "client/event_recorder.h"

namespace skiff::apiserver {
namespace {

using apps::v1::Deployment;
using apps::v1::DeploymentRollback;

Error InvalidRollback(const DeploymentRollback& rollback, std::vector<Cause> causes) {
  return api::Invalid("apps", "DeploymentRollback", rollback.name(), std::move(causes));
}

// Leaves all the updated annotations in rollbackTo.
Result<DeploymentRollback> ReadRollback(Registry& registry, Call& call, const Kind& kind) {
  const std::string body = SKIFF_TRY(registry.DecodeBody(call, kind.resource.FindSubresource("rollback")->type));
  auto rollback = api::Decode<DeploymentRollback>(body);
  SKIFF_TRY(CheckName(call.request, rollback.name()));
  api::StringMap& annotations = *rollback.mutable_rollback_to()->mutable_updated_annotations();
  for (const auto& [key, value] : rollback.updated_annotations()) annotations[key] = value;

  std::vector<Cause> causes;
  const FieldPath at(causes);
  if (!rollback.mode().empty()) at("mode").OneOf(rollback.mode(), {"Deferred", "Immediate"});
  at("rollbackTo.revision").AtLeast(rollback.rollback_to().revision(), 0);
  at("fromRevision").AtLeast(rollback.from_revision(), 0);
  ValidateAnnotations(annotations, at("updatedAnnotations"));
  if (!causes.empty()) return InvalidRollback(rollback, std::move(causes));
  return rollback;
}

Result<> CheckFromRevision(const Call& call, int64_t from, const std::vector<api::Revision>& history) {
  std::string actual = "has no revision yet";
  for (const api::Revision& revision : history) {
    if (revision.current && revision.number == from) return {};
    if (revision.current) actual = fmt::format("is that of revision {}", revision.number);
  }
  return api::Conflict(call.request.resource, call.request.name,
                       fmt::format("fromRevision is {}, but the current template {}", from, actual));
}

Result<api::Revision> ChooseRollbackTarget(const DeploymentRollback& rollback, const Deployment& deployment,
                                           const std::vector<api::Revision>& history) {
  if (deployment.spec().paused()) {
    return InvalidRollback(rollback,
                           {InvalidCause("spec.paused", "true", "resume the Deployment before rolling it back")});
  }
  Result<api::Revision> target = api::PickRollbackTarget(history, rollback.rollback_to());
  if (target.ok()) return target;
  const std::string asked = std::to_string(rollback.rollback_to().revision());
  return InvalidRollback(rollback, {InvalidCause("rollbackTo.revision", asked, target.error().message)});
}

// The rollback stands even if its Event cannot be written.
void RecordRollback(Registry& registry, const client::Response& rolled_back, int64_t revision) {
  constexpr char kComponent[] = "apiserver";
  const api::MetaView deployment(*rolled_back.object);
  // Each rollback has an Event of its own, whichever API server made it.
  const auto name = [&](const client::Occurrence& occurrence) {
    constexpr size_t kMaxPrefixLength = 230;
    return fmt::format("{}.{:x}r{}",
                       deployment.name().size() <= kMaxPrefixLength ? deployment.name() : deployment.uid(),
                       api::Timestamp(occurrence.time).seconds() * 1'000'000'000, rolled_back.revision % 100'000);
  };
  const client::Occurrence rollback{
      .subject = client::ReferenceTo(rolled_back.type, deployment),
      .reason = "DeploymentRollback",
      .message = fmt::format(R"(Rolled back deployment "{}" to revision {})", deployment.name(), revision),
      .time = registry.clock().Now()};
  client::EventRecorder recorder({.component = kComponent, .name = name});
  for (client::Request& write : recorder.Record({&rollback, 1})) {
    Call creation{.user = {.name = "system:apiserver"}, .request = std::move(write), .agent = kComponent};
    std::ignore = registry.Perform(creation);
  }
}

Result<client::Response> DeferRollback(Registry& registry, Call& call, const Kind& kind,
                                       const DeploymentRollback& rollback) {
  if (call.request.reason.empty()) call.request.reason = "sets spec.rollbackTo, for the controller to act on";
  return registry.Edit(call, kind, [&](api::Message& object) -> Result<> {
    auto& deployment = static_cast<Deployment&>(object);
    if (rollback.has_from_revision())
      SKIFF_TRY(CheckFromRevision(call, rollback.from_revision(), StoredHistoryOf(registry, deployment)));
    *deployment.mutable_spec()->mutable_rollback_to() = rollback.rollback_to();
    return {};
  });
}

Result<client::Response> RollBackNow(Registry& registry, Call& call, const Kind& kind,
                                     const DeploymentRollback& rollback) {
  const bool has_own_reason = !call.request.reason.empty();
  int64_t restored = 0;
  Bytes unchanged;
  Result<client::Response> edited = registry.Edit(call, kind, [&](api::Message& object) -> Result<> {
    auto& deployment = static_cast<Deployment&>(object);
    const std::vector<api::Revision> history = StoredHistoryOf(registry, deployment);
    if (rollback.has_from_revision()) SKIFF_TRY(CheckFromRevision(call, rollback.from_revision(), history));
    const api::Revision target = SKIFF_TRY(ChooseRollbackTarget(rollback, deployment, history));
    if (target.current) {
      // Stopping here keeps even admission from changing anything.
      unchanged = Share(api::Encode(deployment));
      return Fail(Reason::kAlreadyExists, "the template of revision {} is already in place: nothing was rolled back",
                  target.number);
    }
    api::RestoreRevision(deployment, target, rollback.rollback_to().updated_annotations());
    restored = target.number;
    if (!has_own_reason) call.request.reason = fmt::format("restores the template of revision {}", restored);
    return {};
  });
  if (unchanged) {
    call.Warn(edited.error().message);
    const int64_t revision = ParseInteger(api::MetaView(*unchanged).resource_version()).value_or(0);
    return client::Response{.type = kind.resource.type, .object = unchanged, .revision = revision};
  }
  if (edited.ok() && !call.request.dry_run) RecordRollback(registry, *edited, restored);
  return edited;
}

}  // namespace

std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const Deployment& deployment) {
  const meta::v1::ObjectMeta& metadata = deployment.metadata();
  std::vector<apps::v1::ReplicaSet> sets;
  for (const Bytes& set : registry.ReadAll(api::ResourceOf<apps::v1::ReplicaSet>(), metadata.namespace_())) {
    // Searching spares the parsing of other Deployments' ReplicaSets.
    if (api::MetaView(*set).bytes().find(metadata.uid()) != std::string_view::npos)
      api::Decode(*set, sets.emplace_back());
  }
  const Bytes stored = registry.Read(api::ResourceOf<apps::v1::ControllerRevision>(), metadata.namespace_(),
                                     api::SavedRevisionName(metadata.name()));
  if (!stored || !registry.options().fixes || !api::FixesApply(metadata)) return api::RevisionHistory(deployment, sets);
  const auto saved = api::Decode<apps::v1::ControllerRevision>(*stored);
  return api::RevisionHistory(deployment, sets, &saved);
}

Result<client::Response> ServeRollback(Registry& registry, Call& call, const Kind& kind) {
  const DeploymentRollback rollback = SKIFF_TRY(ReadRollback(registry, call, kind));
  const auto carry_out = rollback.mode() == "Deferred" ? DeferRollback : RollBackNow;
  client::Response response = SKIFF_TRY(carry_out(registry, call, kind, rollback));
  response.code = 201;
  return response;
}

}  // namespace skiff::apiserver
