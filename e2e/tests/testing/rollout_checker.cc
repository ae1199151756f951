#include "e2e/tests/testing/rollout_checker.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "api/codec.h"
#include "api/rollout/revisions.h"

namespace skiff::e2e {
namespace {

std::string ControllerUidIn(const meta::v1::ObjectMeta& metadata) {
  const meta::v1::OwnerReference* owner = api::ControllerOf(metadata);
  return owner != nullptr ? owner->uid() : "";
}

double PodsMeantBy(const meta::v1::IntOrString& amount, int replicas) {
  return amount.type() == 0 ? amount.int_val() : std::stoi(amount.str_val()) * replicas / 100.0;
}

int MostPodsAllowed(const apps::v1::DeploymentSpec& spec) {
  return spec.replicas() +
         static_cast<int>(std::ceil(PodsMeantBy(spec.strategy().rolling_update().max_surge(), spec.replicas())));
}

int FewestPodsAllowed(const apps::v1::DeploymentSpec& spec) {
  const int unavailable =
      static_cast<int>(PodsMeantBy(spec.strategy().rolling_update().max_unavailable(), spec.replicas()));
  return spec.replicas() - (unavailable == 0 && MostPodsAllowed(spec) == spec.replicas() ? 1 : unavailable);
}

}  // namespace

RolloutChecker::RolloutChecker(client::Client& client)
    : watch_(client.OpenWatch({.verb = client::Verb::kWatch, .resource = client::kEverything}).value()) {}

const std::vector<std::string>& RolloutChecker::Violations() {
  for (std::vector<client::WatchEvent> events; !(events = watch_->Next(Deadline()).value()).empty();) {
    for (const client::WatchEvent& event : events) {
      if (event.type == client::EventType::kDeleted) {
        const std::string uid(api::MetaView(*event.object).uid());
        deployments_.erase(uid);
        sets_.erase(uid);
        pods_.erase(uid);
      } else if (event.stored_as == "deployments.apps") {
        SeeDeployment(api::Decode<apps::v1::Deployment>(*event.object));
      } else if (event.stored_as == "replicasets.apps") {
        SeeReplicaSet(api::Decode<apps::v1::ReplicaSet>(*event.object));
      } else if (event.stored_as == "pods") {
        SeePod(api::Decode<core::v1::Pod>(*event.object));
      }
    }
  }
  return violations_;
}

void RolloutChecker::SeeDeployment(const apps::v1::Deployment& deployment) {
  const auto [slot, is_new] = deployments_.try_emplace(deployment.metadata().uid());
  apps::v1::DeploymentSpec before = std::exchange(slot->second, deployment).spec();
  const int was = before.replicas();
  before.set_replicas(deployment.spec().replicas());
  if (!is_new && was != before.replicas() && api::Encode(before) != api::Encode(deployment.spec())) {
    violations_.push_back(fmt::format("scale: an edit of {} also took it from {} replicas to {}",
                                      deployment.metadata().name(), was, before.replicas()));
  }
}

void RolloutChecker::SeeReplicaSet(const apps::v1::ReplicaSet& set) {
  const std::string owner = ControllerUidIn(set.metadata());
  const int secure_before = SecurePods(owner);
  const apps::v1::ReplicaSet before = std::exchange(sets_[set.metadata().uid()], set);
  const auto deployment = deployments_.find(owner);
  if (deployment == deployments_.end()) return;
  const apps::v1::DeploymentSpec& spec = deployment->second.spec();
  const std::string what =
      fmt::format("{} went from {} to {} at version {}", set.metadata().name(), before.spec().replicas(),
                  set.spec().replicas(), set.metadata().resource_version());
  int total = 0;
  for (const apps::v1::ReplicaSet* sibling : SetsOf(owner)) total += sibling->spec().replicas();
  if (set.spec().replicas() > before.spec().replicas() && total > MostPodsAllowed(spec)) {
    violations_.push_back(fmt::format("surge: {}, making {} pods of {} allowed", what, total, MostPodsAllowed(spec)));
  }
  // As on Kubernetes, sharing out a new scale in proportion pays no heed to which pods are ready.
  const bool scaling =
      spec.paused() ||
      api::ValueOf(before.metadata().annotations(), api::kDesiredReplicasAnnotation) != std::to_string(spec.replicas());
  const int secure = SecurePods(owner);
  const bool shrunk = set.spec().replicas() < before.spec().replicas();
  if (shrunk && !scaling && spec.strategy().type() == "RollingUpdate" && secure < secure_before &&
      secure < FewestPodsAllowed(spec)) {
    violations_.push_back(
        fmt::format("availability: {}, leaving {} available pods of {} needed", what, secure, FewestPodsAllowed(spec)));
  }
}

void RolloutChecker::SeePod(const core::v1::Pod& pod) {
  PodSummary summary{ControllerUidIn(pod.metadata())};
  summary.active = !pod.metadata().has_deletion_timestamp() && pod.status().phase() != "Failed";
  for (const core::v1::PodCondition& condition : pod.status().conditions()) {
    summary.ready |= summary.active && condition.type() == "Ready" && condition.status() == "True";
  }
  const bool is_new = pods_.insert_or_assign(pod.metadata().uid(), summary).second;
  const auto set = sets_.find(summary.owner);
  if (is_new && set != sets_.end() && CountPods(summary.owner, &PodSummary::active) > set->second.spec().replicas()) {
    violations_.push_back(fmt::format("excess: {} was created beyond the {} wanted", pod.metadata().name(),
                                      set->second.spec().replicas()));
  }
}

std::vector<std::string> RolloutChecker::Unconverged() {
  Violations();
  std::vector<std::string> faults;
  for (const auto& [uid, deployment] : deployments_) FindUnconverged(deployment, faults);
  for (const auto& [uid, set] : sets_) {
    if (!deployments_.contains(ControllerUidIn(set.metadata())))
      faults.push_back(set.metadata().name() + " has no Deployment");
  }
  for (const auto& [uid, pod] : pods_) {
    if (!sets_.contains(pod.owner)) faults.push_back("a pod has no ReplicaSet");
  }
  return faults;
}

void RolloutChecker::FindUnconverged(const apps::v1::Deployment& deployment, std::vector<std::string>& faults) const {
  const auto expect = [&](std::string_view what, int64_t found, int64_t wanted) {
    if (found != wanted)
      faults.push_back(fmt::format("{}: {} is {}, not {}", deployment.metadata().name(), what, found, wanted));
  };
  const int wanted = deployment.spec().replicas();
  expect("observedGeneration", deployment.status().observed_generation(), deployment.metadata().generation());
  expect("availableReplicas", deployment.status().available_replicas(), wanted);
  expect("updatedReplicas", deployment.status().updated_replicas(), wanted);
  expect("the number of pending rollbacks", deployment.spec().has_rollback_to() ? 1 : 0, 0);
  const std::vector<const apps::v1::ReplicaSet*> sets = SetsOf(deployment.metadata().uid());
  std::set<int64_t> revisions;
  int current_sets = 0;
  for (const apps::v1::ReplicaSet* set : sets) {
    const bool current = api::SameTemplate(set->spec().template_(), deployment.spec().template_());
    current_sets += current ? 1 : 0;
    revisions.insert(api::RevisionOf(set->metadata()));
    expect(set->metadata().name() + "'s number of pods", CountPods(set->metadata().uid(), &PodSummary::active),
           current ? wanted : 0);
    if (current)
      expect("the current revision", api::RevisionOf(set->metadata()), api::RevisionOf(deployment.metadata()));
  }
  const auto count = static_cast<int64_t>(sets.size());
  expect("the number of current ReplicaSets", current_sets, 1);
  expect("the number of different revisions", static_cast<int64_t>(revisions.size()), count);
  if (count > 0) expect("the highest revision", *revisions.rbegin(), api::RevisionOf(deployment.metadata()));
  expect("the number of ReplicaSets", count, std::min<int64_t>(count, deployment.spec().revision_history_limit() + 1));
}

int RolloutChecker::CountPods(const std::string& set, bool PodSummary::* quality) const {
  return static_cast<int>(std::count_if(pods_.begin(), pods_.end(), [&](const auto& entry) {
    return entry.second.owner == set && entry.second.*quality;
  }));
}

std::vector<const apps::v1::ReplicaSet*> RolloutChecker::SetsOf(const std::string& deployment) const {
  std::vector<const apps::v1::ReplicaSet*> found;
  for (const auto& [uid, set] : sets_) {
    if (ControllerUidIn(set.metadata()) == deployment) found.push_back(&set);
  }
  return found;
}

int RolloutChecker::SecurePods(const std::string& deployment) const {
  int secure = 0;
  for (const apps::v1::ReplicaSet* set : SetsOf(deployment)) {
    secure += std::min({set->spec().replicas(), set->status().available_replicas(),
                        CountPods(set->metadata().uid(), &PodSummary::ready)});
  }
  return secure;
}

}  // namespace skiff::e2e
