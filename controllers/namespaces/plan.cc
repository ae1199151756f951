#include "controllers/namespaces/plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "api/conditions.h"
#include "base/text.h"

namespace skiff::controllers {
namespace {

using core::v1::Namespace;

constexpr char kNamespaceFinalizer[] = "kubernetes";

std::string ListInstances(const std::map<std::string, int>& counts, std::string_view verb) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts)
    parts.push_back(fmt::format("{} {} {} resource instances", name, verb, count));
  return fmt::to_string(fmt::join(parts, ", "));
}

Plan ReportOnNamespace(const Namespace& doomed, const std::vector<api::ConditionUpdate>& updates, Time now) {
  Namespace reported = doomed;
  for (const api::ConditionUpdate& update : updates)
    api::SetCondition(*reported.mutable_status()->mutable_conditions(), update, now);
  if (api::Encode(reported.status()) == api::Encode(doomed.status())) return {};
  return PlanOf(UpdateStatus(reported, updates.front().message));
}

// All that can go has been asked to.
Plan ReportRemains(const Namespace& doomed, const NamespaceContents& contents, Time now) {
  api::ConditionUpdate held{"NamespaceFinalizersRemaining", "False", "ContentHasNoFinalizers",
                            "No finalizer holds any content"};
  if (!contents.finalizers.empty()) {
    held = {held.type, "True", "SomeFinalizersRemain",
            "Some content in the namespace has finalizers remaining: " + ListInstances(contents.finalizers, "in")};
  }
  return ReportOnNamespace(
      doomed,
      {{"NamespaceContentRemaining", "True", "SomeResourcesRemain",
        "Some resources are remaining: " + ListInstances(contents.terminating, "has")},
       held,
       {"NamespaceDeletionContentFailure", "False", "ContentDeleted", "No deletion has been refused"}},
      now);
}

Plan FinalizeNamespace(Namespace doomed) {
  auto& finalizers = *doomed.mutable_spec()->mutable_finalizers();
  finalizers.erase(std::remove(finalizers.begin(), finalizers.end(), kNamespaceFinalizer), finalizers.end());
  return PlanOf(Update(doomed, "the namespace is empty", "finalize"));
}

}  // namespace

Plan PlanNamespaceDeletion(const Namespace& doomed, const NamespaceContents& contents, Time now) {
  if (contents.empty())
    return Contains(doomed.spec().finalizers(), kNamespaceFinalizer) ? FinalizeNamespace(doomed) : Plan();
  const bool pods_remain = !contents.staying_pods.empty() || contents.terminating_pods > 0;
  const std::string why = fmt::format("namespace {} is being deleted", doomed.metadata().name());
  std::vector<Action> deletions;
  for (const auto& [key, object] : pods_remain ? contents.staying_pods : contents.staying_others) {
    deletions.push_back(Delete(*object, why));
    deletions.back().request.delete_options.set_propagation_policy("Background");
  }
  if (deletions.empty()) return ReportRemains(doomed, contents, now);
  Plan plan{.stages = {std::move(deletions)}};
  plan.on_failure = [doomed, now](const Action& /*failed*/, const Error& error) {
    if (IsRace(error)) return Plan();
    return ReportOnNamespace(
        doomed, {{"NamespaceDeletionContentFailure", "True", "ContentDeletionFailed", error.message}}, now);
  };
  return plan;
}

}  // namespace skiff::controllers
