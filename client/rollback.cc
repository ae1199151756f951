#include "client/rollback.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "api/codec.h"
#include "api/rollout/controller_revisions.h"
#include "api/rollout/workloads.h"
#include "api/selector/selector.h"
#include "api/status.h"
#include "client/typed.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::client {
namespace {

using apps::v1::Deployment;

enum class SavedRevisionUse { kRead, kIgnore };

Request RollbackRequestFor(const RollbackOrder& order, Verb verb, const api::ResourceId& resource, std::string name) {
  Request request{verb, resource, order.namespace_name, std::move(name)};
  request.impersonate = order.impersonate;
  return request;
}

Result<Bytes> GetWorkload(Client& client, const RollbackOrder& order) {
  return SKIFF_TRY(client.Do(RollbackRequestFor(order, Verb::kGet, order.resource, order.name))).object;
}

template <typename Dependent, typename Workload>
Result<std::vector<Dependent>> ListControlled(Client& client, const RollbackOrder& order, const Workload& workload) {
  Request list = RollbackRequestFor(order, Verb::kList, api::ResourceOf<Dependent>().id, "");
  list.list.label_selector = SKIFF_TRY(api::LabelSelector::From(workload.spec().selector())).Text();
  const Response selected = SKIFF_TRY(client.Do(std::move(list)));
  std::vector<Dependent> controlled;
  for (const Bytes& item : selected.items) {
    auto dependent = api::Decode<Dependent>(*item);
    const meta::v1::OwnerReference* owner = api::ControllerOf(dependent.metadata());
    if (owner != nullptr && owner->uid() == workload.metadata().uid()) controlled.push_back(std::move(dependent));
  }
  return controlled;
}

Result<Rollout> RolloutAround(Client& client, const RollbackOrder& order, Deployment deployment,
                              SavedRevisionUse saved_use) {
  Rollout rollout{std::move(deployment)};
  rollout.replica_sets = SKIFF_TRY(ListControlled<apps::v1::ReplicaSet>(client, order, rollout.deployment));
  if (saved_use == SavedRevisionUse::kIgnore) return rollout;

  const Result<Response> saved = client.Do(RollbackRequestFor(
      order, Verb::kGet, api::ResourceOf<apps::v1::ControllerRevision>().id, api::SavedRevisionName(order.name)));
  if (saved.Is(Reason::kNotFound) || saved.Is(Reason::kForbidden)) return rollout;
  rollout.saved = api::Decode<apps::v1::ControllerRevision>(*SKIFF_TRY(saved).object);
  return rollout;
}

template <typename Workload>
Result<std::vector<api::Revision>> ListRevisions(Client& client, const RollbackOrder& order, const Workload& workload,
                                                 [[maybe_unused]] SavedRevisionUse saved_use) {
  if constexpr (std::is_same_v<Workload, Deployment>) {
    return SKIFF_TRY(RolloutAround(client, order, workload, saved_use)).History();
  } else {
    const std::vector<apps::v1::ControllerRevision> revisions =
        SKIFF_TRY(ListControlled<apps::v1::ControllerRevision>(client, order, workload));
    return api::RevisionHistory(workload.metadata(), workload.spec().template_(), revisions);
  }
}

Result<WorkloadHistory> ReadHistoryFor(Client& client, const RollbackOrder& order, SavedRevisionUse saved_use) {
  WorkloadHistory history;
  history.object = SKIFF_TRY(GetWorkload(client, order));
  history.metadata = api::MetaView(*history.object).Decode();
  const auto list = [&]<typename Workload>() {
    return ListRevisions(client, order, api::Decode<Workload>(*history.object), saved_use);
  };
  history.revisions = SKIFF_TRY(api::WithWorkloadType(order.resource, list));
  return history;
}

Result<> RequireRevisions(const api::ResourceId& resource) {
  if (api::HasRevisions(resource)) return {};
  return Fail(Reason::kBadRequest, "{} have no revisions", resource.Qualified());
}

bool IsAboutDeployment(const RollbackOrder& order) { return order.resource == api::ResourceOf<Deployment>().id; }

apps::v1::RollbackConfig WantedRevision(const RollbackOrder& order) {
  apps::v1::RollbackConfig config;
  config.set_revision(order.revision);
  config.set_last_healthy(order.last_healthy);
  return config;
}

RollbackReceipt ReceiptFor(const RollbackOrder& order, std::string_view object, std::vector<std::string> warnings) {
  RollbackReceipt receipt{.warnings = std::move(warnings)};
  if (IsAboutDeployment(order)) api::Decode(object, receipt.deployment);
  receipt.pod_template = api::PodTemplateOf(order.resource, object);
  return receipt;
}

Result<RollbackReceipt> SendRollback(Client& client, const RollbackOrder& order, Request request) {
  request.dry_run = order.dry_run;
  request.field_manager = order.field_manager;
  Response response = SKIFF_TRY(client.Do(std::move(request)));
  return ReceiptFor(order, *response.object, std::move(response.warnings));
}

Result<RollbackReceipt> PostRollback(Client& client, const RollbackOrder& order, const std::string& mode) {
  apps::v1::DeploymentRollback rollback;  // The other kinds' bodies are the same on the wire.
  rollback.set_name(order.name);
  *rollback.mutable_rollback_to() = WantedRevision(order);
  *rollback.mutable_updated_annotations() = order.updated_annotations;
  if (order.from_revision) rollback.set_from_revision(*order.from_revision);
  rollback.set_mode(mode);
  rollback.set_request_id(order.request_id);
  Request request = RollbackRequestFor(order, Verb::kCreate, order.resource, order.name);
  request.subresource = "rollback";
  request.body = rollback.SerializeAsString();
  if (order.request_id.empty()) return SendRollback(client, order, std::move(request));

  // Long enough in all for a server to restart and be connected to again.
  constexpr int kPauseMilliseconds[] = {0, 0, 250, 1000, 2000};
  Error lost;
  for (const int pause : kPauseMilliseconds) {
    if (pause > 0) SleepUntil(After(std::chrono::milliseconds(pause)));
    Result<RollbackReceipt> receipt = SendRollback(client, order, request);
    if (!receipt.Is(Reason::kTimeout) && !receipt.Is(Reason::kServiceUnavailable)) return receipt;
    lost = receipt.error();
  }
  lost.message += fmt::format("; the rollback with requestID {} may have been carried out", rollback.request_id());
  return lost;
}

Result<> CheckFromRevision(const RollbackOrder& order, const std::vector<api::Revision>& history) {
  const auto expected = [&](const api::Revision& revision) {
    return revision.current && revision.number == order.from_revision;
  };
  if (!order.from_revision || std::any_of(history.begin(), history.end(), expected)) return {};
  return api::Conflict(order.resource, order.name,
                       fmt::format("its template is not that of revision {}", *order.from_revision));
}

api::Json SetOperation(std::string_view path, api::Json value) {
  return api::JsonObject{{"op", "add"}, {"path", path}, {"value", std::move(value)}};
}

// `seen` is what from_revision was checked against. Only then does a write in between fail the patch: otherwise the
// patch is as blind as kubectl's.
Result<RollbackReceipt> PatchForRollback(Client& client, const RollbackOrder& order, api::JsonArray patch,
                                         const meta::v1::ObjectMeta& seen) {
  if (order.from_revision)
    patch.push_back(SetOperation("/metadata/resourceVersion", api::Json(seen.resource_version())));
  Request request = RollbackRequestFor(order, Verb::kPatch, order.resource, order.name);
  request.format = BodyFormat::kJsonPatch;
  request.body = api::JsonText(patch);
  return SendRollback(client, order, std::move(request));
}

template <typename T>
api::Json JsonOfPart(const T& message) {
  return api::ToJson({.prototype = &T::default_instance()}, api::Encode(message));
}

Result<RollbackReceipt> SetRollbackField(Client& client, const RollbackOrder& order) {
  if (!IsAboutDeployment(order)) return Fail(Reason::kBadRequest, "{} have no spec.rollbackTo", order.resource.name);
  WorkloadHistory seen;
  if (order.from_revision) {
    seen = SKIFF_TRY(ReadHistoryFor(client, order, SavedRevisionUse::kIgnore));
    SKIFF_TRY(CheckFromRevision(order, seen.revisions));
  }
  apps::v1::RollbackConfig config = WantedRevision(order);
  *config.mutable_updated_annotations() = order.updated_annotations;
  api::JsonArray patch;
  patch.push_back(SetOperation("/spec/rollbackTo", JsonOfPart(config)));
  return PatchForRollback(client, order, std::move(patch), seen.metadata);
}

Result<RollbackReceipt> RollBackByPatch(Client& client, const RollbackOrder& order) {
  // kubectl knows nothing of a saved revision, and cannot ask for the last healthy one.
  const WorkloadHistory seen = SKIFF_TRY(
      ReadHistoryFor(client, order, order.last_healthy ? SavedRevisionUse::kRead : SavedRevisionUse::kIgnore));
  SKIFF_TRY(CheckFromRevision(order, seen.revisions));
  if (IsAboutDeployment(order) && api::Decode<Deployment>(*seen.object).spec().paused()) {
    return Fail(Reason::kInvalid, "deployment \"{}\" is paused; resume it before rolling back", order.name);
  }
  const api::Revision target = SKIFF_TRY(api::PickRollbackTarget(seen.revisions, WantedRevision(order)));
  if (target.current) {
    return ReceiptFor(order, *seen.object, {fmt::format("the template is already that of revision {}", target.number)});
  }

  meta::v1::ObjectMeta restored = seen.metadata;
  api::RestoreAnnotations(restored, target, order.updated_annotations);
  api::JsonObject annotations;
  for (const auto& [key, value] : restored.annotations()) annotations[key] = value;
  api::JsonArray patch;
  patch.push_back(SetOperation("/spec/template", JsonOfPart(target.pod_template)));
  patch.push_back(SetOperation("/metadata/annotations", std::move(annotations)));
  return PatchForRollback(client, order, std::move(patch), seen.metadata);
}

// A retry may find that the controller has acted already.
Result<RollbackReceipt> LeftToController(Result<RollbackReceipt> receipt) {
  if (receipt.ok()) receipt->pending = receipt->deployment.spec().has_rollback_to();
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
  const RollbackOrder order{namespace_name, name};
  const Bytes deployment = SKIFF_TRY(GetWorkload(client, order));
  return RolloutAround(client, order, api::Decode<Deployment>(*deployment), SavedRevisionUse::kRead);
}

Result<WorkloadHistory> ReadHistory(Client& client, const api::ResourceId& resource, const std::string& namespace_name,
                                    const std::string& name) {
  SKIFF_TRY(RequireRevisions(resource));
  const RollbackOrder order{.namespace_name = namespace_name, .name = name, .resource = resource};
  return ReadHistoryFor(client, order, SavedRevisionUse::kRead);
}

Result<RollbackReceipt> RequestRollback(Client& client, RollbackDesign design, const RollbackOrder& order) {
  SKIFF_TRY(RequireRevisions(order.resource));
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
