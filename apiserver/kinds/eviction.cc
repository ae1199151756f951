#include "apiserver/kinds/eviction.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/codec.h"
#include "api/disruption.h"
#include "api/object.h"
#include "api/selector/selector.h"
#include "api/status.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/registry/keys.h"
#include "apiserver/request/identities.h"
#include "apiserver/verbs/pipeline.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {
namespace {

using DisruptionBudget = policy::v1::PodDisruptionBudget;

Error EvictionRefusal(std::string cause, int retry_after_seconds = 0) {
  Error error = Fail(Reason::kTooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.");
  error.details.causes.push_back({"DisruptionBudget", std::move(cause)});
  error.details.retry_after_seconds = retry_after_seconds;
  return error;
}

Result<> CheckRoomInBudget(const DisruptionBudget& budget) {
  constexpr size_t kMaxDisruptedPods = 2000;
  const std::string& name = budget.metadata().name();
  const policy::v1::PodDisruptionBudgetStatus& status = budget.status();
  if (status.observed_generation() < budget.metadata().generation()) {
    return EvictionRefusal(fmt::format("The disruption budget {} is still being processed by the server.", name),
                           /*retry_after_seconds=*/10);
  }
  if (status.disrupted_pods().size() > kMaxDisruptedPods) {
    return api::Forbidden(api::ResourceOf<DisruptionBudget>().id, name,
                          "too many evictions await the disruption controller in status.disruptedPods");
  }
  if (status.disruptions_allowed() > 0) return {};
  const meta::v1::Condition* condition = api::FindCondition(status.conditions(), api::kDisruptionAllowed);
  if (condition != nullptr && condition->reason() == api::kBudgetSyncFailed)
    return EvictionRefusal(fmt::format("The disruption budget {} failed sync: {}", name, condition->message()));
  return EvictionRefusal(fmt::format("The disruption budget {} needs {} healthy pods and has {} currently", name,
                                     status.desired_healthy(), status.current_healthy()));
}

// An unready pod adds nothing to a budget, so it may go for free unless it is the hope of one that is broken.
bool SparesBudget(const DisruptionBudget& budget, const core::v1::Pod& pod) {
  if (api::Holds(pod.status().conditions(), "Ready")) return false;
  const int32_t desired = budget.status().desired_healthy();
  return budget.spec().unhealthy_pod_eviction_policy() == "AlwaysAllow" ||
         (desired > 0 && budget.status().current_healthy() >= desired);
}

// A budget is filed under the first label that its selector requires, or under "" if it requires none.
std::vector<std::string> TermsOfBudget(const storage::Record& record) {
  const auto budget = api::Decode<DisruptionBudget>(api::WithoutManagedFields(record.value));
  std::string first;
  for (const auto& [key, value] : budget.spec().selector().match_labels()) {
    if (std::string term = key + '=' + value; first.empty() || term < first) first = std::move(term);
  }
  return {first};
}

std::vector<Bytes> BudgetsThatMaySelect(const core::v1::Pod& pod, const storage::Store& store) {
  storage::IndexQuery query{"budgets by label", TermsOfBudget, {""}};
  for (const auto& [key, value] : pod.metadata().labels()) query.any_of.push_back(key + '=' + value);
  return ReadIndexed(store, KeyPrefix(api::ResourceOf<DisruptionBudget>(), pod.metadata().namespace_()), query);
}

// Shared out among all budgets. Within one server, taking turns spares evictions from overtaking each other.
using BudgetTurns = std::array<FiberMutex, 32>;

// One eviction request. Any number may run at once, on any server: each spends from the budget by compare-and-swap.
class PodEviction {
 public:
  PodEviction(Registry& registry, const Call& call, const Kind& pods, meta::v1::DeleteOptions options,
              BudgetTurns& turns)
      : registry_(registry), call_(call), pods_(pods), options_(std::move(options)), turns_(turns) {}

  Result<> Run() {
    constexpr int kMaxAttempts = 20;
    for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
      planned_at_ = registry_.store().revision();
      const Bytes bytes = registry_.Read(pods_.resource, call_.request.namespace_name, call_.request.name);
      if (!bytes) return api::NotFound(pods_.resource.id, call_.request.name);
      const auto pod = api::Decode<core::v1::Pod>(*bytes);
      SKIFF_TRY(CheckPod(options_.preconditions(), pod));
      if (Result<> outcome = Evict(pod); !outcome.Is(Reason::kConflict)) return outcome;
    }
    return EvictionRefusal(fmt::format("Pod {} kept changing while it was being evicted.", call_.request.name),
                           /*retry_after_seconds=*/1);
  }

 private:
  Result<> CheckPod(const meta::v1::Preconditions& wanted, const core::v1::Pod& pod) const {
    SKIFF_TRY(CheckUid(call_.request, wanted.uid(), pod.metadata().uid()));
    return CheckVersion(call_.request, wanted.resource_version(), pod.metadata().resource_version());
  }

  // kConflict if the pod has since changed in a way that the decision may depend on.
  Result<> Evict(const core::v1::Pod& pod) {
    meta::v1::Preconditions same_pod = options_.preconditions();
    same_pod.set_uid(pod.metadata().uid());
    const std::string& phase = pod.status().phase();
    if (!pod.metadata().has_deletion_timestamp() && phase != "Succeeded" && phase != "Failed") {
      std::optional<DisruptionBudget> budget;
      if (phase != "Pending") budget = SKIFF_TRY(BudgetOf(pod));
      if (phase == "Pending" || (budget && SparesBudget(*budget, pod))) {
        same_pod.set_resource_version(pod.metadata().resource_version());  // It must not turn Ready meanwhile.
      } else if (budget) {
        SKIFF_TRY(Spend(*budget));
      }
    }
    if (!call_.request.dry_run) SKIFF_TRY(MarkAsTarget(same_pod));
    return Delete(same_pod);
  }

  Result<std::optional<DisruptionBudget>> BudgetOf(const core::v1::Pod& pod) const {
    std::optional<DisruptionBudget> found;
    for (const Bytes& bytes : BudgetsThatMaySelect(pod, registry_.store())) {
      auto budget = api::Decode<DisruptionBudget>(*bytes);
      const Result<api::LabelSelector> selector = api::LabelSelector::From(budget.spec().selector());
      if (!budget.spec().has_selector() || !selector.ok() || !selector->Matches(pod.metadata().labels())) continue;
      if (found) {
        return Fail(Reason::kInternalError,
                    "This pod has more than one PodDisruptionBudget, {} and {}, so it cannot be evicted.",
                    found->metadata().name(), budget.metadata().name());
      }
      found = std::move(budget);
    }
    return found;
  }

  Call StatusUpdate(const api::ResourceId& resource, const std::string& name) const {
    Call update{
        ApiServerIdentity(), {client::Verb::kUpdate, resource, call_.request.namespace_name, name, "status"}, "skiff"};
    update.planned_at = planned_at_;
    update.request.dry_run = call_.request.dry_run;
    update.request.reason = fmt::format("{} evicts pod {}", call_.user.name, call_.request.name);
    return update;
  }

  Result<> Spend(const DisruptionBudget& seen) {
    const api::ResourceId& budgets = api::ResourceOf<DisruptionBudget>().id;
    Call update = StatusUpdate(budgets, seen.metadata().name());
    const auto spend = [&](api::Message& object) -> Result<> {
      auto& budget = static_cast<DisruptionBudget&>(object);
      SKIFF_TRY(CheckRoomInBudget(budget));
      const Time now = registry_.clock().Now();
      policy::v1::PodDisruptionBudgetStatus& status = *budget.mutable_status();
      status.set_disruptions_allowed(status.disruptions_allowed() - 1);
      if (status.disruptions_allowed() == 0) api::SetDisruptionAllowedCondition(status, now);
      // Always later than an entry that is there, so that the controller can tell two pods of one name apart.
      meta::v1::Time& evicted = (*status.mutable_disrupted_pods())[call_.request.name];
      evicted = api::Timestamp(std::max<Time>(now, api::TimeOf(evicted) + std::chrono::seconds(1)));
      return {};
    };
    const std::lock_guard turn(turns_[Fingerprint(seen.metadata().uid()) % turns_.size()]);
    const Result<client::Response> spent = registry_.Edit(update, *registry_.catalog().Find(budgets), spend);
    if (spent.Is(Reason::kNotFound)) return api::Conflict(budgets, seen.metadata().name(), "it has been deleted");
    if (!spent.ok()) return spent.error();
    return {};
  }

  // Moves a precondition on the version along.
  Result<> MarkAsTarget(meta::v1::Preconditions& same_pod) {
    Call update = StatusUpdate(pods_.resource.id, call_.request.name);
    update.skips_webhooks = true;
    const auto mark = [&](api::Message& object) -> Result<> {
      auto& pod = static_cast<core::v1::Pod&>(object);
      SKIFF_TRY(CheckPod(same_pod, pod));
      api::SetCondition(*pod.mutable_status()->mutable_conditions(),
                        {api::kDisruptionTarget, "True", "EvictionByEvictionAPI", "Eviction API: evicting"},
                        registry_.clock().Now());
      return {};
    };
    const client::Response marked = SKIFF_TRY(registry_.Edit(update, pods_, mark));
    if (!same_pod.resource_version().empty())
      same_pod.set_resource_version(std::string(api::MetaView(*marked.object).resource_version()));
    return {};
  }

  Result<> Delete(const meta::v1::Preconditions& same_pod) {
    Call deletion{call_.user, call_.request, call_.agent};
    deletion.skips_webhooks = true;  // Webhooks on deleting pods do not hear of evictions.
    deletion.caught_up = true;
    deletion.planned_at = planned_at_;
    deletion.request.verb = client::Verb::kDelete;
    deletion.request.subresource.clear();
    deletion.request.body.clear();
    deletion.request.delete_options = options_;
    *deletion.request.delete_options.mutable_preconditions() = same_pod;
    if (deletion.request.reason.empty()) deletion.request.reason = "evicted";
    SKIFF_TRY(registry_.Perform(deletion));
    return {};
  }

  Registry& registry_;
  const Call& call_;
  const Kind& pods_;
  const meta::v1::DeleteOptions options_;
  BudgetTurns& turns_;
  storage::Revision planned_at_ = 0;
};

}  // namespace

client::Response CreatedStatus(const Registry& registry) {
  meta::v1::Status status;
  status.set_status("Success");
  status.set_code(201);
  return {.code = 201,
          .type = api::TypeOf<meta::v1::Status>(),
          .object = Share(api::Encode(status)),
          .revision = registry.store().revision()};
}

Handler EvictionHandler(Registry& registry) {
  return [&registry, turns = std::make_shared<BudgetTurns>()](Call& call,
                                                              const Kind& pods) -> Result<client::Response> {
    const auto eviction =
        api::Decode<policy::v1::Eviction>(SKIFF_TRY(registry.DecodeBody(call, api::TypeOf<policy::v1::Eviction>())));
    SKIFF_TRY(CheckName(call.request, eviction.metadata().name()));
    call.request.dry_run = call.request.dry_run || !eviction.delete_options().dry_run().empty();
    SKIFF_TRY(PodEviction(registry, call, pods, eviction.delete_options(), *turns).Run());
    return CreatedStatus(registry);
  };
}

}  // namespace skiff::apiserver
