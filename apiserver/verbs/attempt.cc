#include "apiserver/verbs/attempt.h"

#include "api/codec.h"
#include "api/object.h"
#include "api/status.h"
#include "apiserver/registry/keys.h"
#include "apiserver/verbs/get.h"

namespace skiff::apiserver {
namespace {

// What etcd accepts by default, less room for the key, so that any object can move between backends.
constexpr size_t kMaxObjectBytes = (3 << 19) - 4096;

google::protobuf::ArenaOptions AttemptArena() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = options.max_block_size = 16 << 10;  // Two ordinary objects in one allocation.
  return options;
}

Result<std::vector<AdmissionPlugin::Reservation>> ReserveForChange(Change& change) {
  std::vector<AdmissionPlugin::Reservation> reservations;
  for (const auto& plugin : change.registry.admissions()) {
    AdmissionPlugin::Reservation reservation = SKIFF_TRY(plugin->Reserve(change));
    if (reservation) reservations.push_back(std::move(reservation));
  }
  return reservations;
}

}  // namespace

Result<client::Response> Attempt::UntilCommitted(Registry& registry, Call& call, const Kind& kind,
                                                 const std::function<Outcome(Attempt&)>& body, Duration patience) {
  const Deadline give_up = After(patience);
  do {
    Attempt attempt(registry, call, kind);
    if (call.planned_at != 0 && call.planned_at < registry.store().rewritten_at()) {
      return api::Conflict(call.request.resource, call.request.name, "the cluster has been restored meanwhile");
    }
    std::optional<client::Response> response = SKIFF_TRY(body(attempt));
    if (response) return *std::move(response);
  } while (After({}) < give_up);
  return api::Conflict(call.request.resource, call.request.name, "other writes kept overtaking this one");
}

Attempt::Attempt(Registry& registry, Call& call, const Kind& kind)
    : kind_(kind),
      arena_(AttemptArena()),
      change_{registry, call, kind.resource, nullptr, nullptr},
      read_at_(registry.store().revision()) {}

Result<> Attempt::Load() {
  const client::Request& request = call().request;
  record_ = registry().store().Get(KeyOf(kind_.resource, request.namespace_name, request.name));
  if (!record_) return {};
  live_ = SKIFF_TRY(kind_.strategy->FromStored(ObjectIn(record_)));
  change_.old = loaded_ = Parse(*live_);
  return {};
}

Result<> Attempt::LoadExisting() {
  SKIFF_TRY(Load());
  if (!exists()) return api::NotFound(kind_.resource.id, call().request.name);
  return {};
}

Result<> Attempt::LoadOrPermitCreation() {
  if (!call().request.subresource.empty()) return LoadExisting();
  SKIFF_TRY(Load());
  if (exists()) return {};
  return registry().Permits(call(), client::Verb::kCreate);
}

api::Message* Attempt::Parse(std::string_view object) {
  api::Message* message = kind_.resource.type.prototype->New(&arena_);
  api::Decode(object, *message);
  parsed_ = object;
  return message;
}

Result<> Attempt::RunMutatingAdmission() {
  for (const auto& plugin : registry().admissions()) SKIFF_TRY(plugin->Mutate(change_));
  return {};
}

Result<> Attempt::RunValidatingAdmission() {
  for (const auto& plugin : registry().admissions()) SKIFF_TRY(plugin->Validate(change_));
  return {};
}

Attempt::Outcome Attempt::Keep() const {
  return client::Response{.type = kind_.resource.type, .object = live_, .revision = record_->revision};
}

Attempt::Outcome Attempt::Store(std::string object) {
  const api::MetaView metadata(object);
  std::string key = KeyOf(kind_.resource, metadata.namespace_name(), metadata.name());
  if (object.size() > kMaxObjectBytes) {
    return Fail(Reason::kRequestEntityTooLarge, "the object takes {} bytes, and the limit is {}", object.size(),
                kMaxObjectBytes);
  }
  if (call().request.dry_run) {
    SKIFF_TRY(ReserveForChange(change_));
    if (!exists() && registry().store().Get(key)) return std::nullopt;
    for (const storage::Precondition& precondition : change_.preconditions) {
      const Result<> holds = precondition.check();
      if (holds.Is(Reason::kConflict)) return std::nullopt;
      SKIFF_TRY(holds);
    }
    return Unstored(std::move(object));
  }
  std::string stored = SKIFF_TRY(kind_.strategy->ToStored(std::move(object)));
  const Result<storage::Event> committed = Commit(std::move(key), std::move(stored));
  if (committed.Is(Reason::kConflict)) return std::nullopt;
  client::Response response = SKIFF_TRY(AnswerWith(kind_, SKIFF_TRY(committed).after));
  response.code = exists() ? 200 : 201;
  return response;
}

Attempt::Outcome Attempt::Remove(std::string_view last_state) {
  if (call().request.dry_run) return Unstored(std::string(last_state));
  change_.object = nullptr;
  const Result<storage::Event> committed = Commit(record_->key, std::nullopt);
  if (committed.Is(Reason::kConflict)) return std::nullopt;
  const storage::Revision revision = SKIFF_TRY(committed).revision;
  client::Response response = Unstored(api::WithResourceVersion(last_state, revision));
  response.revision = revision;
  return response;
}

client::Response Attempt::Unstored(std::string object) const {
  return {.code = exists() ? 200 : 201, .type = kind_.resource.type, .object = Share(std::move(object))};
}

Result<storage::Event> Attempt::Commit(std::string key, std::optional<std::string> value) {
  std::vector<AdmissionPlugin::Reservation> reservations = SKIFF_TRY(ReserveForChange(change_));
  Result<storage::Event> committed = registry().store().Write(
      {std::move(key), record_ ? record_->revision : 0, std::move(value), AuditRecord(call(), registry().clock().Now()),
       change_.guard, std::move(change_.preconditions), read_at_});
  reservations.clear();
  if (committed.ok()) {
    for (const auto& plugin : registry().admissions()) plugin->Committed(change_);
  }
  return committed;
}

bool FreeToGo(const Kind& kind, const api::Message& object) {
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(object);
  return metadata.has_deletion_timestamp() && metadata.deletion_grace_period_seconds() == 0 &&
         metadata.finalizers().empty() && !kind.strategy->Held(object);
}

}  // namespace skiff::apiserver
