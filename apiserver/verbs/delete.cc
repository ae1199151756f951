#include "apiserver/verbs/delete.h"

#include <algorithm>

#include "api/codec.h"
#include "api/codec/reencode.h"
#include "api/object.h"
#include "api/status.h"
#include "apiserver/verbs/attempt.h"
#include "apiserver/verbs/pipeline.h"

namespace skiff::apiserver {
namespace {

enum class Propagation { kAsMarked, kBackground, kForeground, kOrphan };

Result<Propagation> PropagationOf(const meta::v1::DeleteOptions& options, const Kind& kind) {
  const auto invalid = [](std::string reason, std::string why) {
    return api::Invalid("meta.k8s.io", "DeleteOptions", "", {{std::move(reason), std::move(why), "propagationPolicy"}});
  };
  if (options.has_orphan_dependents()) {
    if (!options.has_propagation_policy()) {
      return options.orphan_dependents() ? Propagation::kOrphan : Propagation::kBackground;
    }
    return invalid("FieldValueInvalid", "Invalid value: orphanDependents and propagationPolicy cannot both be set");
  }
  if (!options.has_propagation_policy()) {
    return kind.traits().orphans_by_default ? Propagation::kOrphan : Propagation::kAsMarked;
  }
  const std::string& policy = options.propagation_policy();
  if (policy == "Background") return Propagation::kBackground;
  if (policy == "Foreground") return Propagation::kForeground;
  if (policy == "Orphan") return Propagation::kOrphan;
  return invalid(
      "FieldValueNotSupported",
      fmt::format(R"(Unsupported value: {:?}: supported values: "Foreground", "Background", "Orphan")", policy));
}

void SetFinalizer(meta::v1::ObjectMeta& metadata, const std::string& name, bool wanted) {
  auto& finalizers = *metadata.mutable_finalizers();
  const auto found = std::find(finalizers.begin(), finalizers.end(), name);
  if (wanted && found == finalizers.end()) metadata.add_finalizers(name);
  if (!wanted && found != finalizers.end()) finalizers.erase(found);
}

// deletionTimestamp is when the grace period ends. A later request can bring that forward, never put it back.
void MarkDeleted(const Strategy& strategy, const meta::v1::DeleteOptions& options, Time now, api::Message& object) {
  constexpr int64_t kMaxGraceSeconds = INT32_MAX;
  std::optional<int64_t> asked;
  if (options.has_grace_period_seconds()) {
    asked = options.grace_period_seconds() < 0 ? 1 : options.grace_period_seconds();
  }
  meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(object);
  if (!metadata.has_deletion_timestamp()) {
    const int64_t grace = std::clamp<int64_t>(strategy.GracePeriod(object, asked).value_or(0), 0, kMaxGraceSeconds);
    *metadata.mutable_deletion_timestamp() = api::Timestamp(now + std::chrono::seconds(grace));
    metadata.set_deletion_grace_period_seconds(grace);
    if (metadata.generation() > 0) metadata.set_generation(metadata.generation() + 1);
    strategy.BeginDeletion(object, now);
  } else if (asked && *asked < metadata.deletion_grace_period_seconds()) {
    meta::v1::Time& end = *metadata.mutable_deletion_timestamp();
    end.set_seconds(end.seconds() - metadata.deletion_grace_period_seconds() + *asked);
    metadata.set_deletion_grace_period_seconds(*asked);
  }
}

// An empty one counts too, unlike the same field in an update.
Result<> CheckPreconditions(const client::Request& request, const meta::v1::ObjectMeta& metadata) {
  const meta::v1::Preconditions& wanted = request.delete_options.preconditions();
  const auto check = [&](std::string_view what, std::string_view asked, std::string_view actual) -> Result<> {
    if (asked == actual) return {};
    return api::Conflict(
        request.resource, request.name,
        fmt::format("Precondition failed: {0} in precondition: {1}, {0} in object meta: {2}", what, asked, actual));
  };
  if (wanted.has_uid()) SKIFF_TRY(check("UID", wanted.uid(), metadata.uid()));
  if (!wanted.has_resource_version()) return {};
  return check("ResourceVersion", wanted.resource_version(), metadata.resource_version());
}

void AnswerWithSuccess(const api::ResourceId& resource, client::Response& response) {
  const api::MetaView gone(*response.object);
  meta::v1::Status status;
  status.set_status("Success");
  meta::v1::StatusDetails& details = *status.mutable_details();
  details.set_name(std::string(gone.name()));
  details.set_group(resource.group);
  details.set_kind(resource.name);
  details.set_uid(std::string(gone.uid()));
  response.type = api::TypeOf<meta::v1::Status>();
  response.object = Share(api::Encode(status));
}

Attempt::Outcome AttemptDeletion(Attempt& attempt, Propagation propagation) {
  const client::Request& request = attempt.call().request;
  const Kind& kind = attempt.kind();
  SKIFF_TRY(attempt.LoadExisting());
  SKIFF_TRY(CheckPreconditions(request, api::MetadataOf(*attempt.change().old)));
  SKIFF_TRY(attempt.RunMutatingAdmission());
  SKIFF_TRY(attempt.RunValidatingAdmission());

  // Marked in place: most objects go at once, and only one that stays needs its old self beside it.
  api::Message& object = attempt.loaded();
  MarkDeleted(*kind.strategy, request.delete_options, attempt.registry().clock().Now(), object);
  // What the object is marked for goes before its kind's default.
  const bool unasked =
      !request.delete_options.has_propagation_policy() && !request.delete_options.has_orphan_dependents();
  if (unasked && Contains(api::MetadataOf(object).finalizers(), "foregroundDeletion"))
    propagation = Propagation::kAsMarked;
  if (propagation != Propagation::kAsMarked) {
    SetFinalizer(api::MutableMetadataOf(object), "orphan", propagation == Propagation::kOrphan);
    SetFinalizer(api::MutableMetadataOf(object), "foregroundDeletion", propagation == Propagation::kForeground);
  }
  if (!FreeToGo(kind, object)) {
    std::string marked = api::Reencode(object, attempt.live());
    attempt.change().object = &object;
    attempt.change().old = attempt.Parse(attempt.live());
    return marked == attempt.live() ? attempt.Keep() : attempt.Store(std::move(marked));
  }
  Attempt::Outcome outcome = attempt.Remove(attempt.live());
  if (outcome.ok() && *outcome && !kind.traits().delete_returns_object) {
    AnswerWithSuccess(request.resource, **outcome);
  }
  return outcome;
}

}  // namespace

Result<client::Response> DeleteObject(Registry& registry, Call& call, const Kind& kind) {
  const meta::v1::DeleteOptions& options = call.request.delete_options;
  for (const std::string& stage : options.dry_run()) {
    if (stage != "All") {
      const std::string why = fmt::format(R"(Unsupported value: {:?}: supported values: "All")", stage);
      return api::Invalid("meta.k8s.io", "DeleteOptions", "", {{"FieldValueNotSupported", why, "dryRun"}});
    }
    call.request.dry_run = true;
  }
  const Propagation propagation = SKIFF_TRY(PropagationOf(options, kind));
  if (propagation == Propagation::kOrphan && !options.has_propagation_policy() && !options.has_orphan_dependents()) {
    call.Warn(fmt::format(
        "child pods are preserved by default when {} are deleted; set propagationPolicy=Background to remove them",
        kind.resource.id.name));
  }
  return Attempt::UntilCommitted(registry, call, kind,
                                 [&](Attempt& attempt) { return AttemptDeletion(attempt, propagation); });
}

}  // namespace skiff::apiserver
