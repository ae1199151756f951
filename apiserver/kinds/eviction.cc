#include "apiserver/kinds/eviction.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "api/codec.h"
#include "api/object.h"
#include "api/selector/selector.h"
#include "api/status.h"
#include "apiserver/verbs/pipeline.h"
#include "base/fiber.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::apiserver {
namespace {

using DisruptionBudget = policy::v1::PodDisruptionBudget;

bool CountsAsHealthy(const core::v1::Pod& pod) {
  return !pod.metadata().has_deletion_timestamp() &&
         std::ranges::any_of(pod.status().conditions(), [](const auto& condition) {
           return condition.type() == "Ready" && condition.status() == "True";
         });
}

bool BudgetCovers(const DisruptionBudget& budget, std::string_view pod) {
  const Result<api::LabelSelector> selector = api::LabelSelector::From(budget.spec().selector());
  return budget.spec().has_selector() && selector.ok() && selector->Matches(api::MetaView(pod));
}

// Adds how many pods the topmost scalable controller above this object wants, under its UID. False if there is none.
bool AddWantedPods(Registry& registry, const meta::v1::ObjectMeta& metadata, int depth,
                   std::map<std::string, int64_t>& wanted) {
  const meta::v1::OwnerReference* owner = api::ControllerOf(metadata);
  if (owner == nullptr || depth == 0) return false;
  for (const KindPtr& kind : registry.catalog().builtin()) {
    if (kind->resource.type.kind != owner->kind() || kind->resource.FindSubresource("scale") == nullptr) continue;
    const Bytes bytes = registry.Read(kind->resource, metadata.namespace_(), owner->name());
    if (!bytes) return false;
    const std::unique_ptr<api::Message> controller(kind->resource.type.prototype->New());
    api::Decode(*bytes, *controller);
    if (AddWantedPods(registry, api::MetadataOf(*controller), depth - 1, wanted)) return true;
    wanted[owner->uid()] = kind->strategy->ReadScale(*controller).value_or({}).spec().replicas();
    return true;
  }
  return false;
}

// A percentage is rounded up.
int64_t PodsOutOf(const meta::v1::IntOrString& amount, int64_t whole) {
  if (amount.type() == 0) return amount.int_val();
  return (ParseInteger(Cut(amount.str_val(), '%').first).value_or(0) * whole + 99) / 100;
}

struct BudgetStanding {
  int64_t healthy = 0;
  int64_t needed = 0;
};

BudgetStanding CountBudget(Registry& registry, const DisruptionBudget& budget) {
  BudgetStanding standing;
  std::map<std::string, int64_t> wanted;
  for (const Bytes& bytes : registry.ReadAll(api::ResourceOf<core::v1::Pod>(), budget.metadata().namespace_())) {
    if (!BudgetCovers(budget, *bytes)) continue;
    const auto pod = api::Decode<core::v1::Pod>(*bytes);
    standing.healthy += CountsAsHealthy(pod) ? 1 : 0;
    if (!AddWantedPods(registry, pod.metadata(), /*depth=*/2, wanted)) wanted[pod.metadata().uid()] = 1;
  }
  int64_t expected = 0;
  for (const auto& [controller, replicas] : wanted) expected += replicas;
  standing.needed = budget.spec().has_max_unavailable()
                        ? expected - PodsOutOf(budget.spec().max_unavailable(), expected)
                        : PodsOutOf(budget.spec().min_available(), expected);
  return standing;
}

Error BudgetRefusal(const DisruptionBudget& budget, BudgetStanding standing) {
  Error error = Fail(Reason::kTooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.");
  error.details.causes.push_back(
      {"DisruptionBudget", fmt::format("The disruption budget {} needs {} healthy pods and has {} currently",
                                       budget.metadata().name(), standing.needed, standing.healthy)});
  return error;
}

// Takes one disruption from a status that a controller keeps.
Result<> SpendDisruption(Registry& registry, const Call& eviction, const DisruptionBudget& budget) {
  const api::ResourceId& budgets = api::ResourceOf<DisruptionBudget>().id;
  Call call{eviction.user,
            {client::Verb::kUpdate, budgets, budget.metadata().namespace_(), budget.metadata().name(), "status"},
            eviction.agent};
  call.request.dry_run = eviction.request.dry_run;
  SKIFF_TRY(registry.Edit(call, *registry.catalog().Find(budgets), [&](api::Message& object) -> Result<> {
    policy::v1::PodDisruptionBudgetStatus& status = *static_cast<DisruptionBudget&>(object).mutable_status();
    if (status.disruptions_allowed() <= 0)
      return BudgetRefusal(budget, {status.current_healthy(), status.desired_healthy()});
    status.set_disruptions_allowed(status.disruptions_allowed() - 1);
    (*status.mutable_disrupted_pods())[eviction.request.name] = api::Timestamp(registry.clock().Now());
    return {};
  }));
  return {};
}

Result<> CheckBudgets(Registry& registry, const Call& call, std::string_view bytes) {
  const auto pod = api::Decode<core::v1::Pod>(bytes);
  if (pod.status().phase() != "Running" || pod.metadata().has_deletion_timestamp()) return {};
  std::vector<DisruptionBudget> budgets;
  for (const Bytes& each : registry.ReadAll(api::ResourceOf<DisruptionBudget>(), call.request.namespace_name)) {
    if (auto budget = api::Decode<DisruptionBudget>(*each); BudgetCovers(budget, bytes))
      budgets.push_back(std::move(budget));
  }
  if (budgets.empty()) return {};
  if (budgets.size() > 1)
    return Fail(Reason::kInternalError, "This pod has more than one PodDisruptionBudget, so it cannot be evicted.");

  // skiff has no controller for a budget's status, so unless someone else keeps it up to date the pods are counted.
  const DisruptionBudget& budget = budgets.front();
  const bool maintained = budget.status().observed_generation() >= budget.metadata().generation();
  const BudgetStanding standing =
      maintained ? BudgetStanding{budget.status().current_healthy(), budget.status().desired_healthy()}
                 : CountBudget(registry, budget);
  if (!CountsAsHealthy(pod)) {
    if (budget.spec().unhealthy_pod_eviction_policy() == "AlwaysAllow" || standing.healthy >= standing.needed)
      return {};
    return BudgetRefusal(budget, standing);
  }
  if (maintained) return SpendDisruption(registry, call, budget);
  if (standing.healthy <= standing.needed) return BudgetRefusal(budget, standing);
  return {};
}

Result<> Evict(Registry& registry, Call& call, const Kind& pods) {
  const auto eviction =
      api::Decode<policy::v1::Eviction>(SKIFF_TRY(registry.DecodeBody(call, api::TypeOf<policy::v1::Eviction>())));
  SKIFF_TRY(CheckName(call.request, eviction.metadata().name()));
  call.request.dry_run = call.request.dry_run || !eviction.delete_options().dry_run().empty();
  const Bytes pod = registry.Read(pods.resource, call.request.namespace_name, call.request.name);
  if (!pod) return api::NotFound(pods.resource.id, call.request.name);
  SKIFF_TRY(CheckBudgets(registry, call, *pod));

  Call deletion{call.user, call.request, call.agent};
  deletion.skips_webhooks = true;  // Webhooks on deleting pods do not hear of evictions.
  deletion.request.verb = client::Verb::kDelete;
  deletion.request.subresource.clear();
  deletion.request.body.clear();
  deletion.request.delete_options = eviction.delete_options();
  if (deletion.request.reason.empty()) deletion.request.reason = "evicted";
  SKIFF_TRY(registry.Perform(deletion));
  return {};
}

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
  // One at a time, or two evictions could each count the other's pod as healthy.
  return [&registry, mutex = std::make_shared<FiberMutex>()](Call& call, const Kind& pods) -> Result<client::Response> {
    const std::lock_guard lock(*mutex);
    SKIFF_TRY(Evict(registry, call, pods));
    return CreatedStatus(registry);
  };
}

}  // namespace skiff::apiserver
