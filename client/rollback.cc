#include "client/rollback.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/selector/selector.h"
#include "api/status.h"
#include "client/typed.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::client {
namespace {

using apps::v1::Deployment;

enum class SavedRevisionUse { kRead, kIgnore };

Request RollbackRequestFor(const RollbackOrder& order, Verb verb, const api::Resource& resource, std::string name) {
  Request request{verb, resource.id, order.namespace_name, std::move(name)};
  request.impersonate = order.impersonate;
  return request;
}

Result<Rollout> ReadRolloutFor(Client& client, const RollbackOrder& order, SavedRevisionUse saved_use) {
  Rollout rollout;
  const Response deployment =
      SKIFF_TRY(client.Do(RollbackRequestFor(order, Verb::kGet, api::ResourceOf<Deployment>(), order.name)));
  api::Decode(*deployment.object, rollout.deployment);

  Request list = RollbackRequestFor(order, Verb::kList, api::ResourceOf<apps::v1::ReplicaSet>(), "");
  list.list.label_selector = SKIFF_TRY(api::LabelSelector::From(rollout.deployment.spec().selector())).Text();
  const Response sets = SKIFF_TRY(client.Do(std::move(list)));
  for (const Bytes& item : sets.items) {
    auto set = api::Decode<apps::v1::ReplicaSet>(*item);
    const meta::v1::OwnerReference* owner = api::ControllerOf(set.metadata());
    if (owner != nullptr && owner->uid() == rollout.deployment.metadata().uid())
      rollout.replica_sets.push_back(std::move(set));
  }
  if (saved_use == SavedRevisionUse::kIgnore) return rollout;

  const Result<Response> saved = client.Do(RollbackRequestFor(
      order, Verb::kGet, api::ResourceOf<apps::v1::ControllerRevision>(), api::SavedRevisionName(order.name)));
  if (saved.Is(Reason::kNotFound) || saved.Is(Reason::kForbidden)) return rollout;
  rollout.saved = api::Decode<apps::v1::ControllerRevision>(*SKIFF_TRY(saved).object);
  return rollout;
}

apps::v1::RollbackConfig WantedRevision(const RollbackOrder& order) {
  apps::v1::RollbackConfig config;
  config.set_revision(order.revision);
  config.set_last_healthy(order.last_healthy);
  return config;
}

Result<RollbackReceipt> SendRollback(Client& client, const RollbackOrder& order, Request request) {
  request.dry_run = order.dry_run;
  request.field_manager = order.field_manager;
  Response response = SKIFF_TRY(client.Do(std::move(request)));
  RollbackReceipt receipt{api::Decode<Deployment>(*response.object), false, std::move(response.warnings)};
  return receipt;
}

Result<RollbackReceipt> PostRollback(Client& client, const RollbackOrder& order, const std::string& mode) {
  apps::v1::DeploymentRollback rollback;
  rollback.set_name(order.name);
  *rollback.mutable_rollback_to() = WantedRevision(order);
  *rollback.mutable_updated_annotations() = order.updated_annotations;
  if (order.from_revision) rollback.set_from_revision(*order.from_revision);
  rollback.set_mode(mode);
  Request request = RollbackRequestFor(order, Verb::kCreate, api::ResourceOf<Deployment>(), order.name);
  request.subresource = "rollback";
  request.body = rollback.SerializeAsString();
  return SendRollback(client, order, std::move(request));
}

Result<> CheckFromRevision(const RollbackOrder& order, const std::vector<api::Revision>& history) {
  const auto expected = [&](const api::Revision& revision) {
    return revision.current && revision.number == order.from_revision;
  };
  if (!order.from_revision || std::any_of(history.begin(), history.end(), expected)) return {};
  return api::Conflict(api::ResourceOf<Deployment>().id, order.name,
                       fmt::format("its template is not that of revision {}", *order.from_revision));
}

api::Json SetOperation(std::string_view path, api::Json value) {
  return api::JsonObject{{"op", "add"}, {"path", path}, {"value", std::move(value)}};
}

// `seen` is what from_revision was checked against. Only then does a write in between fail the patch: otherwise the
// patch is as blind as kubectl's.
Result<RollbackReceipt> PatchForRollback(Client& client, const RollbackOrder& order, api::JsonArray patch,
                                         const Deployment& seen) {
  if (order.from_revision)
    patch.push_back(SetOperation("/metadata/resourceVersion", api::Json(seen.metadata().resource_version())));
  Request request = RollbackRequestFor(order, Verb::kPatch, api::ResourceOf<Deployment>(), order.name);
  request.format = BodyFormat::kJsonPatch;
  request.body = api::JsonText(patch);
  return SendRollback(client, order, std::move(request));
}

template <typename T>
api::Json JsonOfPart(const T& message) {
  return api::ToJson({.prototype = &T::default_instance()}, api::Encode(message));
}

Result<RollbackReceipt> SetRollbackField(Client& client, const RollbackOrder& order) {
  Rollout rollout;
  if (order.from_revision) {
    rollout = SKIFF_TRY(ReadRolloutFor(client, order, SavedRevisionUse::kIgnore));
    SKIFF_TRY(CheckFromRevision(order, rollout.History()));
  }
  apps::v1::RollbackConfig config = WantedRevision(order);
  *config.mutable_updated_annotations() = order.updated_annotations;
  api::JsonArray patch;
  patch.push_back(SetOperation("/spec/rollbackTo", JsonOfPart(config)));
  return PatchForRollback(client, order, std::move(patch), rollout.deployment);
}

Result<RollbackReceipt> RollBackByPatch(Client& client, const RollbackOrder& order) {
  // kubectl knows only ReplicaSets, and cannot ask for the last healthy revision.
  const Rollout rollout = SKIFF_TRY(
      ReadRolloutFor(client, order, order.last_healthy ? SavedRevisionUse::kRead : SavedRevisionUse::kIgnore));
  const std::vector<api::Revision> history = rollout.History();
  SKIFF_TRY(CheckFromRevision(order, history));
  if (rollout.deployment.spec().paused()) {
    return Fail(Reason::kInvalid, "deployment \"{}\" is paused; resume it before rolling back", order.name);
  }
  const api::Revision target = SKIFF_TRY(api::PickRollbackTarget(history, WantedRevision(order)));
  if (target.current) {
    return RollbackReceipt{
        rollout.deployment, false, {fmt::format("the template is already that of revision {}", target.number)}};
  }

  Deployment restored = rollout.deployment;
  api::RestoreRevision(restored, target, order.updated_annotations);
  api::JsonObject annotations;
  for (const auto& [key, value] : restored.metadata().annotations()) annotations[key] = value;
  api::JsonArray patch;
  patch.push_back(SetOperation("/spec/template", JsonOfPart(restored.spec().template_())));
  patch.push_back(SetOperation("/metadata/annotations", std::move(annotations)));
  return PatchForRollback(client, order, std::move(patch), rollout.deployment);
}

Result<RollbackReceipt> LeftToController(Result<RollbackReceipt> receipt) {
  if (receipt.ok()) receipt->pending = true;
  return receipt;
}

}  // namespace

std::string_view RollbackDesignName(RollbackDesign design) {
  constexpr std::array<std::string_view, 4> kNames = {"subresource", "spec-field", "subresource-deferred", "client"};
  return kNames.at(static_cast<size_t>(design));
}

Result<RollbackDesign> RollbackDesignNamed(std::string_view name) {
  std::vector<std::string_view> names;
  for (const RollbackDesign design : kRollbackDesigns) {
    if (names.emplace_back(RollbackDesignName(design)) == name) return design;
  }
  return Fail(Reason::kBadRequest, "\"{}\" is not a rollback design; the designs are {}", name, fmt::join(names, ", "));
}

std::vector<api::Revision> Rollout::History() const {
  return api::RevisionHistory(deployment, replica_sets, saved ? &*saved : nullptr);
}

Result<Rollout> ReadRollout(Client& client, const std::string& namespace_name, const std::string& name) {
  return ReadRolloutFor(client, {namespace_name, name}, SavedRevisionUse::kRead);
}

Result<RollbackReceipt> RequestRollback(Client& client, RollbackDesign design, const RollbackOrder& order) {
  switch (design) {
    case RollbackDesign::kSubresource:
      return PostRollback(client, order, "Immediate");
    case RollbackDesign::kSubresourceDeferred:
      return LeftToController(PostRollback(client, order, "Deferred"));
    case RollbackDesign::kSpecField:
      return LeftToController(SetRollbackField(client, order));
    case RollbackDesign::kClient:
      break;
  }
  return RollBackByPatch(client, order);
}

Result<std::string> AwaitRollback(Client& client, const RollbackReceipt& receipt, Deadline deadline) {
  const meta::v1::ObjectMeta& metadata = receipt.deployment.metadata();
  Request request = Typed<core::v1::Event>(client, metadata.namespace_()).About(Verb::kWatch);
  request.list.field_selector = "involvedObject.uid=" + metadata.uid();
  request.list.resource_version = metadata.resource_version();
  const std::unique_ptr<Watch> watch = SKIFF_TRY(client.OpenWatch(std::move(request)));
  while (true) {
    const std::vector<WatchEvent> changes = SKIFF_TRY(watch->Next(deadline));
    if (changes.empty()) return Fail(Reason::kTimeout, "the deployment controller has not acted on the rollback yet");
    for (const WatchEvent& change : changes) {
      if (change.type != EventType::kAdded && change.type != EventType::kModified) continue;
      const auto event = api::Decode<core::v1::Event>(*change.object);
      if (event.reason() == "DeploymentRollbackRevisionNotFound") return Error{Reason::kNotFound, event.message()};
      if (event.reason().starts_with("DeploymentRollback")) return event.message();
    }
  }
}

}  // namespace skiff::client
