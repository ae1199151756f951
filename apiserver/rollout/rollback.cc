#include "apiserver/rollout/rollback.h"

#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "api/codec.h"
#include "api/rollout/controller_revisions.h"
#include "api/status.h"
#include "api/wire.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/registry/keys.h"
#include "apiserver/validation/validation.h"
#include "apiserver/verbs/pipeline.h"
#include "client/event_recorder.h"

namespace skiff::apiserver {
namespace {

using apps::v1::Deployment;
// The other kinds' bodies have the same fields, so all three are read as this.
using Rollback = apps::v1::DeploymentRollback;

const api::Type& RollbackTypeOf(const Kind& kind) { return kind.resource.FindSubresource("rollback")->type; }

Error InvalidRollback(const Kind& kind, const Rollback& rollback, std::vector<Cause> causes) {
  return api::Invalid("apps", RollbackTypeOf(kind).kind, rollback.name(), std::move(causes));
}

// Leaves all the updated annotations in rollbackTo.
Result<Rollback> ReadRollback(Registry& registry, Call& call, const Kind& kind) {
  constexpr size_t kMaxRequestIdLength = 256;
  const std::string body = SKIFF_TRY(registry.DecodeBody(call, RollbackTypeOf(kind)));
  auto rollback = api::Decode<Rollback>(body);
  SKIFF_TRY(CheckName(call.request, rollback.name()));
  api::StringMap& annotations = *rollback.mutable_rollback_to()->mutable_updated_annotations();
  for (const auto& [key, value] : rollback.updated_annotations()) annotations[key] = value;
  annotations.erase(api::kRequestIdAnnotation);

  std::vector<Cause> causes;
  const FieldPath at(causes);
  if (rollback.mode().empty()) rollback.set_mode("Immediate");
  if (kind.resource.type.Describes(Deployment::default_instance())) {
    at("mode").OneOf(rollback.mode(), {"Deferred", "Immediate"});
  } else {
    at("mode").OneOf(rollback.mode(), {"Immediate"});
  }
  at("rollbackTo.revision").AtLeast(rollback.rollback_to().revision(), 0);
  at("fromRevision").AtLeast(rollback.from_revision(), 0);
  if (rollback.request_id().size() > kMaxRequestIdLength) at("requestID").TooLong(kMaxRequestIdLength);
  ValidateAnnotations(annotations, at("updatedAnnotations"));
  if (!causes.empty()) return InvalidRollback(kind, rollback, std::move(causes));
  return rollback;
}

std::vector<std::string> OwnerUidsIn(const storage::Record& record) {
  std::vector<std::string> uids;
  api::wire::Reader reader(api::MetaView(record.value).bytes());
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number == meta::v1::ObjectMeta::kOwnerReferencesFieldNumber)
      uids.emplace_back(api::wire::Find(field.bytes, meta::v1::OwnerReference::kUidFieldNumber).bytes);
  }
  return uids;
}

template <typename Dependent>
std::vector<Dependent> StoredDependentsOf(const Registry& registry, const meta::v1::ObjectMeta& owner) {
  std::vector<Dependent> dependents;
  for (const Bytes& stored : ReadIndexed(registry.store(), KeyPrefix(api::ResourceOf<Dependent>(), owner.namespace_()),
                                         {"owners", OwnerUidsIn, {owner.uid()}})) {
    api::Decode(*stored, dependents.emplace_back());
  }
  return dependents;
}

template <typename Set>
std::vector<api::Revision> StoredSetHistory(const Registry& registry, const Set& set) {
  return api::RevisionHistory(set.metadata(), set.spec().template_(),
                              StoredDependentsOf<apps::v1::ControllerRevision>(registry, set.metadata()));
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

// The rollback stands even if its Event cannot be written.
void RecordRollback(Registry& registry, const Kind& kind, const client::Response& rolled_back, int64_t revision) {
  constexpr char kComponent[] = "apiserver";
  const api::MetaView workload(*rolled_back.object);
  // Each rollback has an Event of its own, whichever API server made it.
  const auto name = [&](const client::Occurrence& occurrence) {
    constexpr size_t kMaxPrefixLength = 230;
    return fmt::format("{}.{:x}r{}", workload.name().size() <= kMaxPrefixLength ? workload.name() : workload.uid(),
                       api::Timestamp(occurrence.time).seconds() * 1'000'000'000, rolled_back.revision % 100'000);
  };
  const client::Occurrence rollback{.subject = client::ReferenceTo(rolled_back.type, workload),
                                    .reason = RollbackTypeOf(kind).kind,
                                    .message = fmt::format(R"(Rolled back {} "{}" to revision {})",
                                                           kind.resource.singular, workload.name(), revision),
                                    .time = registry.clock().Now()};
  client::EventRecorder recorder({.component = kComponent, .name = name});
  for (client::Request& write : recorder.Record({&rollback, 1})) {
    Call creation{.user = {.name = "system:apiserver"}, .request = std::move(write), .agent = kComponent};
    std::ignore = registry.Perform(creation);
  }
}

// One request, as an edit of the workload. The edit runs again on a conflict.
template <typename Workload>
class RollbackEdit {
 public:
  RollbackEdit(Registry& registry, Call& call, const Kind& kind, const Rollback& rollback)
      : registry_(registry),
        call_(call),
        kind_(kind),
        rollback_(rollback),
        has_own_reason_(!call.request.reason.empty()) {}

  Result<client::Response> Perform() {
    Result<client::Response> edited =
        registry_.Edit(call_, kind_, [this](api::Message& object) { return Edit(static_cast<Workload&>(object)); });
    if (unchanged_) {
      const int64_t revision = ParseInteger(api::MetaView(*unchanged_).resource_version()).value_or(0);
      return client::Response{.type = kind_.resource.type, .object = unchanged_, .revision = revision};
    }
    if (edited.ok() && restored_ && !call_.request.dry_run) RecordRollback(registry_, kind_, *edited, *restored_);
    return edited;
  }

 private:
  Result<> Edit(Workload& workload) {
    // The ID is stored by the write that it stands for, so no crash can part the two.
    const std::string& id = rollback_.request_id();
    if (!id.empty() && id == api::ValueOf(workload.metadata().annotations(), api::kRequestIdAnnotation)) {
      return Leave(workload, fmt::format("requestID {:?} is that of the last rollback: it was not repeated", id));
    }
    const std::vector<api::Revision> history = StoredHistoryOf(registry_, workload);
    if (rollback_.has_from_revision()) SKIFF_TRY(CheckFromRevision(call_, rollback_.from_revision(), history));
    SKIFF_TRY(DeferOrRestore(workload, history));
    api::StringMap& annotations = *workload.mutable_metadata()->mutable_annotations();
    annotations.erase(api::kRequestIdAnnotation);
    if (!id.empty()) annotations[api::kRequestIdAnnotation] = id;
    return {};
  }

  Result<> DeferOrRestore(Workload& workload, const std::vector<api::Revision>& history) {
    if constexpr (std::is_same_v<Workload, Deployment>) {
      if (rollback_.mode() == "Deferred") {
        *workload.mutable_spec()->mutable_rollback_to() = rollback_.rollback_to();
        Explain("sets spec.rollbackTo, for the controller to act on");
        return {};
      }
      if (workload.spec().paused())
        return Refuse("spec.paused", "true", "resume the Deployment before rolling it back");
    }
    const apps::v1::RollbackConfig& wanted = rollback_.rollback_to();
    const Result<api::Revision> target = api::PickRollbackTarget(history, wanted);
    if (!target.ok()) return Refuse("rollbackTo.revision", std::to_string(wanted.revision()), target.error().message);
    if (target->current) {
      return Leave(workload, fmt::format("the template of revision {} is already in place: nothing was rolled back",
                                         target->number));
    }
    api::RestoreRevision(workload, *target, wanted.updated_annotations());
    restored_ = target->number;
    Explain(fmt::format("restores the template of revision {}", target->number));
    return {};
  }

  // Succeeds with no write. Failing the edit keeps even admission from changing anything.
  Error Leave(const Workload& workload, const std::string& why) {
    unchanged_ = Share(api::Encode(workload));
    call_.Warn(why);
    return {Reason::kAlreadyExists, why};
  }

  Error Refuse(std::string field, std::string_view value, std::string_view why) const {
    return InvalidRollback(kind_, rollback_, {InvalidCause(std::move(field), value, why)});
  }

  void Explain(std::string reason) {
    if (!has_own_reason_) call_.request.reason = std::move(reason);
  }

  Registry& registry_;
  Call& call_;
  const Kind& kind_;
  const Rollback& rollback_;
  const bool has_own_reason_;
  std::optional<int64_t> restored_;
  Bytes unchanged_;
};

}  // namespace

std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const Deployment& deployment) {
  const meta::v1::ObjectMeta& metadata = deployment.metadata();
  const auto sets = StoredDependentsOf<apps::v1::ReplicaSet>(registry, metadata);
  const Bytes stored = registry.Read(api::ResourceOf<apps::v1::ControllerRevision>(), metadata.namespace_(),
                                     api::SavedRevisionName(metadata.name()));
  if (!stored || !registry.options().fixes || !api::FixesApply(metadata)) return api::RevisionHistory(deployment, sets);
  const auto saved = api::Decode<apps::v1::ControllerRevision>(*stored);
  return api::RevisionHistory(deployment, sets, &saved);
}

std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const apps::v1::StatefulSet& set) {
  return StoredSetHistory(registry, set);
}

std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const apps::v1::DaemonSet& set) {
  return StoredSetHistory(registry, set);
}

Result<client::Response> ServeRollback(Registry& registry, Call& call, const Kind& kind) {
  const Rollback rollback = SKIFF_TRY(ReadRollback(registry, call, kind));
  const auto perform = [&]<typename Workload>() {
    return RollbackEdit<Workload>(registry, call, kind, rollback).Perform();
  };
  client::Response response = SKIFF_TRY(api::WithWorkloadType(kind.resource.id, perform));
  response.code = 201;
  return response;
}

}  // namespace skiff::apiserver
