#include "controllers/disruption/controller.h"

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/disruption.h"
#include "api/wire.h"
#include "controllers/disruption/plan.h"
#include "controllers/selection/selector_index.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"

namespace skiff::controllers {
namespace {

using policy::v1::PodDisruptionBudget;

bool LeavesBudgetsAlone(const Delta& pod) {
  return pod.before && pod.after && pod.before->labels == pod.after->labels &&
         pod.before->owners == pod.after->owners && pod.before->terminating == pod.after->terminating &&
         pod.before->pod.ready == pod.after->pod.ready;
}

// Spares parsing all but the few pods that mention the condition.
bool MayBeDisruptionTarget(const Object* pod) {
  if (pod == nullptr || !IsActivePod(*pod)) return false;
  const std::string_view status = api::wire::Find(*pod->bytes, core::v1::Pod::kStatusFieldNumber).bytes;
  return status.find(api::kDisruptionTarget) != std::string_view::npos;
}

// Of a built-in kind that has a scale.
int64_t ReplicasInSpec(const Object& object) {
  const auto* spec = object.resource->type.prototype->GetDescriptor()->FindFieldByName("spec")->message_type();
  const auto number = static_cast<uint32_t>(spec->FindFieldByName("replicas")->number());
  return static_cast<int32_t>(api::wire::Find(SpecBytes(object), number).integer);
}

// Its keys are budgets, and pods that are marked for a disruption.
class DisruptionController final : public Controller {
 public:
  explicit DisruptionController(const Context& context) : context_(context), selectors_(context.cache) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<core::v1::Pod>()) {
      NoticePod(delta);
    } else if (delta.object().Is<PodDisruptionBudget>()) {
      NoticeBudget(delta);
    } else {
      NoticeOwner(delta);
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = context_.cache.Find(key);
    if (object == nullptr) return {};
    if (object->Is<core::v1::Pod>())
      return IsActivePod(*object) ? PlanStaleDisruptionTarget(object->Decode<core::v1::Pod>(), now) : Plan();

    const auto budget = object->Decode<PodDisruptionBudget>();
    Memory& memory = memories_[key];
    if (!memory.pods) {
      memory.pods.emplace();
      for (const Object* pod : selectors_.SelectedBy(key)) memory.pods->Set(*pod);
    }
    const BudgetTally tally = TallyBudget(budget, *memory.pods, memory.carried_out, now);
    ForgetOwners(key);
    const Result<int64_t> scale = DependsOnScale(budget) ? SumScales(key, *memory.pods) : Result<int64_t>(0);
    Plan plan = PlanBudgetStatus(budget, tally, scale, now);
    // No change in the cluster tells when a failed request would succeed.
    if (!scale.ok() && !scale.Is(Reason::kNotFound)) plan.again_at = now + std::chrono::seconds(5);
    return plan;
  }

 private:
  struct Memory {
    std::optional<BudgetPods> pods;  // Nothing until the first pass with its present selector.
    DisruptedPods listed;            // As in the budget's status.
    int64_t listed_at = 0;           // The cache's revision then.
    // Those whose pods have been seen to go. A StatefulSet's next pod may take the name before the next pass, and
    // would otherwise count as evicted for two minutes.
    DisruptedPods carried_out;
    std::vector<std::string> owners;  // The UIDs that its scale was read from.
  };

  void NoticeBudget(const Delta& delta) {
    const Key key = delta.object().key();
    if (delta.after == nullptr) {
      selectors_.SetSelector(key, std::nullopt);
      ForgetOwners(key);
      memories_.erase(key);
      return;
    }
    const auto budget = delta.after->Decode<PodDisruptionBudget>();
    Memory& memory = memories_[key];
    if (delta.before == nullptr || SpecBytes(*delta.before) != SpecBytes(*delta.after)) {
      selectors_.SetSelector(key,
                             budget.spec().has_selector() ? std::optional(budget.spec().selector()) : std::nullopt);
      memory.pods.reset();
    }
    memory.listed_at = context_.cache.revision();
    memory.listed.clear();
    for (const auto& [name, time] : budget.status().disrupted_pods()) memory.listed[name] = time.seconds();
    std::erase_if(memory.carried_out, [&](const auto& entry) {
      const auto listed = memory.listed.find(entry.first);
      return listed == memory.listed.end() || listed->second != entry.second;
    });
    context_.queue.Add(key);
  }

  void NoticePod(const Delta& delta) {
    selectors_.NoticePod(delta);
    if (MayBeDisruptionTarget(delta.before) || MayBeDisruptionTarget(delta.after))
      context_.queue.Add(delta.object().key());
    if (LeavesBudgetsAlone(delta)) return;
    const std::set<Key> selecting = delta.after ? selectors_.Selecting({.after = delta.after}) : std::set<Key>();
    for (const Key& budget : selectors_.Selecting(delta)) {
      context_.queue.Add(budget);
      Memory& memory = memories_[budget];
      if (memory.pods && selecting.contains(budget)) {
        memory.pods->Set(*delta.after);
      } else if (memory.pods) {
        memory.pods->Remove(delta.object().name);
      }
      const auto listed = memory.listed.find(delta.object().name);
      // A list does not tell in what order things happened.
      const bool removed_since = delta.after == nullptr && context_.cache.revision() > memory.listed_at;
      if (removed_since && listed != memory.listed.end()) memory.carried_out.insert(*listed);
    }
  }

  void NoticeOwner(const Delta& delta) {
    const auto found = budgets_by_owner_.find(delta.object().uid);
    if (found == budgets_by_owner_.end()) return;
    if (delta.before && delta.after && delta.before->owners == delta.after->owners &&
        SpecBytes(*delta.before) == SpecBytes(*delta.after)) {
      return;
    }
    for (const Key& budget : found->second) context_.queue.Add(budget);
  }

  void FollowOwner(const Key& budget, std::string_view uid) {
    if (budgets_by_owner_[std::string(uid)].insert(budget).second) memories_[budget].owners.emplace_back(uid);
  }

  void ForgetOwners(const Key& budget) {
    for (const std::string& uid : std::exchange(memories_[budget].owners, {})) {
      const auto found = budgets_by_owner_.find(uid);
      found->second.erase(budget);
      if (found->second.empty()) budgets_by_owner_.erase(found);
    }
  }

  Result<int64_t> SumScales(const Key& budget, const BudgetPods& pods) {
    std::map<std::string, Object> scaled;  // By UID. Copies, since the cache changes while a request waits.
    for (const auto& [uid, names] : pods.managed()) {
      const Object* owner = context_.cache.FindUid(uid);
      if (owner == nullptr || (owner->resource->namespaced && owner->namespace_name != budget.namespace_name()))
        return Fail(Reason::kNotFound, "the controller of pod {} does not exist", *names.begin());
      FollowOwner(budget, uid);
      // In a rollout, a Deployment's ReplicaSets together want more or fewer pods than it does.
      const Object* deployment = context_.cache.ControllerOf<apps::v1::Deployment>(*owner);
      if (owner->Is<apps::v1::ReplicaSet>() && deployment != nullptr) owner = deployment;
      FollowOwner(budget, owner->uid);
      scaled.try_emplace(std::string(owner->uid), *owner);
    }
    int64_t sum = 0;
    for (const auto& [uid, owner] : scaled) sum += SKIFF_TRY(ReadScale(owner));
    return sum;
  }

  Result<int64_t> ReadScale(const Object& owner) const {
    const api::Resource& resource = *owner.resource;
    if (resource.FindSubresource("scale") == nullptr)
      return Fail(Reason::kNotFound, "{} does not implement the scale subresource", resource.id.Qualified());
    if (!resource.type.unstructured()) return ReplicasInSpec(owner);
    const client::Response response = SKIFF_TRY(context_.read({.resource = resource.id,
                                                               .namespace_name = std::string(owner.namespace_name),
                                                               .name = std::string(owner.name),
                                                               .subresource = "scale"}));
    return api::Decode<autoscaling::v1::Scale>(*response.object).spec().replicas();
  }

  const Context context_;
  SelectorIndex selectors_;
  std::map<Key, Memory> memories_;
  std::map<std::string, std::set<Key>, std::less<>> budgets_by_owner_;  // By UID.
};

}  // namespace

std::unique_ptr<Controller> MakeDisruptionController(const Context& context) {
  return std::make_unique<DisruptionController>(context);
}

}  // namespace skiff::controllers
