#include "e2e/tests/testing/set_checker.h"

#include <algorithm>
#include <type_traits>

#include "api/codec.h"
#include "api/object.h"
#include "base/text.h"

namespace skiff::e2e {
namespace {

int NodesMeantBy(const meta::v1::IntOrString& amount, size_t nodes) {
  return amount.type() == 0 ? amount.int_val() : (std::stoi(amount.str_val()) * static_cast<int>(nodes) + 99) / 100;
}

std::string PlaceOfSetPod(const core::v1::PodSpec& pod) {
  const auto& terms =
      pod.affinity().node_affinity().required_during_scheduling_ignored_during_execution().node_selector_terms();
  return terms.empty() ? pod.hostname() : terms[0].match_fields(0).values(0);
}

template <typename T>
void TrackByUid(std::map<std::string, T>& objects, const client::WatchEvent& event) {
  const std::string uid(api::MetaView(*event.object).uid());
  objects[uid] = api::Decode<T>(*event.object);
  if (event.type == client::EventType::kDeleted) objects.erase(uid);
}

}  // namespace

SetChecker::SetChecker(client::Client& client)
    : watch_(client.OpenWatch({.verb = client::Verb::kWatch, .resource = client::kEverything}).value()) {}

const std::vector<std::string>& SetChecker::Violations() {
  for (std::vector<client::WatchEvent> events; !(events = watch_->Next(Deadline()).value()).empty();) {
    for (const client::WatchEvent& event : events) {
      if (event.stored_as == "statefulsets.apps") TrackByUid(stateful_sets_, event);
      if (event.stored_as == "daemonsets.apps") TrackByUid(daemon_sets_, event);
      if (event.stored_as == "nodes") TrackByUid(nodes_, event);
      if (event.stored_as == "pods") SeePod(event);
    }
  }
  return violations_;
}

void SetChecker::SeePod(const client::WatchEvent& event) {
  const auto pod = api::Decode<core::v1::Pod>(*event.object);
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  const meta::v1::OwnerReference* owner = api::ControllerOf(metadata);
  const bool is_new = !pods_.contains(metadata.uid());
  const SeenPod before = pods_[metadata.uid()];
  SeenPod seen{.name = metadata.name(),
               .owner = owner != nullptr ? owner->uid() : "",
               .place = PlaceOfSetPod(pod.spec()),
               .image = pod.spec().containers(0).image(),
               .arrival = is_new ? event.revision : before.arrival,
               .live = pod.status().phase() != "Failed" && pod.status().phase() != "Succeeded",
               .terminating = metadata.has_deletion_timestamp()};
  for (const core::v1::PodCondition& condition : pod.status().conditions()) {
    if (condition.type() != "Ready" || condition.status() != "True") continue;
    seen.ready_since = condition.last_transition_time().seconds();
  }
  if (event.type == client::EventType::kDeleted) {
    // Its node has not been asked to stop it.
    seen.live &= !before.terminating && !pod.spec().node_name().empty();
    seen.terminating = true;
  }

  const auto check = [&](const auto& sets) {
    const auto set = sets.find(seen.owner);
    if (set == sets.end()) return;
    if (is_new) {
      now_ = metadata.creation_timestamp().seconds();
      CheckCreation(seen, set->second);
    } else if (seen.terminating && !before.terminating) {
      now_ = std::max(now_, metadata.deletion_timestamp().seconds() - metadata.deletion_grace_period_seconds());
      pods_[metadata.uid()] = seen;
      if (IsAvailable(before, set->second.spec().min_ready_seconds())) CheckDeletion(seen, set->second);
    }
  };
  check(stateful_sets_);
  check(daemon_sets_);
  pods_[metadata.uid()] = seen;
}

void SetChecker::CheckCreation(const SeenPod& pod, const apps::v1::StatefulSet& set) {
  for (const SeenPod* other : LivePods(pod.owner, pod.place)) {
    violations_.push_back(fmt::format("ordinal: {} is created while an earlier {} is live", pod.name, other->name));
  }
  if (set.spec().pod_management_policy() != "OrderedReady") return;
  for (const std::string& place : PlacesOf(set)) {
    if (place == pod.place) return;
    if (!IsServed(set, place)) violations_.push_back(fmt::format("order: {} is created before {}", pod.name, place));
  }
}

void SetChecker::CheckCreation(const SeenPod& pod, const apps::v1::DaemonSet& set) {
  const auto staying = [&](const std::string& node) {
    return std::ranges::count(LivePods(pod.owner, node), false, &SeenPod::terminating);
  };
  const std::vector<std::string> nodes = PlacesOf(set);
  const int surge = NodesMeantBy(set.spec().update_strategy().rolling_update().max_surge(), nodes.size());
  // A node whose pod is unavailable gets another beyond the limit.
  const auto surging =
      std::ranges::count_if(nodes, [&](const std::string& node) { return staying(node) > 1 && IsServed(set, node); });
  const bool allowed = surge == 0 ? LivePods(pod.owner, pod.place).empty()
                                  : staying(pod.place) < 2 && (surging < surge || !IsServed(set, pod.place));
  if (!allowed) violations_.push_back(fmt::format("node: {} is one too many on {}", pod.name, pod.place));
}

void SetChecker::CheckDeletion(const SeenPod& pod, const apps::v1::StatefulSet& set) {
  const std::vector<std::string> places = PlacesOf(set);
  const auto at = std::ranges::find(places, pod.place);
  if (at == places.end()) return;
  const apps::v1::StatefulSetUpdateStrategy& strategy = set.spec().update_strategy();
  const auto from = set.spec().pod_management_policy() == "Parallel" ? at : places.begin();
  const auto down = std::count_if(from, places.end(), [&](const std::string& place) { return !IsServed(set, place); });
  if (strategy.type() == "OnDelete" || at - places.begin() < strategy.rolling_update().partition() || down > 1) {
    violations_.push_back(fmt::format("availability: {} is deleted, and {} are down", pod.name, down));
  }
}

void SetChecker::CheckDeletion(const SeenPod& pod, const apps::v1::DaemonSet& set) {
  const std::vector<std::string> nodes = PlacesOf(set);
  if (!skiff::Contains(nodes, pod.place) || IsServed(set, pod.place)) return;
  const auto is_kept_instead = [&](const SeenPod* other) {
    return !other->terminating && other->arrival < pod.arrival;
  };
  if (std::ranges::any_of(LivePods(pod.owner, pod.place), is_kept_instead)) return;
  const auto down = std::ranges::count_if(nodes, [&](const std::string& node) { return !IsServed(set, node); });
  if (down > NodesMeantBy(set.spec().update_strategy().rolling_update().max_unavailable(), nodes.size())) {
    violations_.push_back(fmt::format("availability: {} is deleted, and {} nodes are down", pod.name, down));
  }
}

std::vector<std::string> SetChecker::PlacesOf(const apps::v1::StatefulSet& set) {
  std::vector<std::string> places;
  for (int i = 0; i < set.spec().replicas(); ++i) {
    places.push_back(fmt::format("{}-{}", set.metadata().name(), set.spec().ordinals().start() + i));
  }
  return places;
}

std::vector<std::string> SetChecker::PlacesOf(const apps::v1::DaemonSet& set) const {
  std::vector<std::string> places;
  for (const auto& [uid, node] : nodes_) {
    bool selected = true;
    for (const auto& [key, value] : set.spec().template_().spec().node_selector()) {
      selected &= api::ValueOf(node.metadata().labels(), key) == value;
    }
    if (selected) places.push_back(node.metadata().name());
  }
  return places;
}

std::vector<const SetChecker::SeenPod*> SetChecker::LivePods(const std::string& owner, const std::string& place) const {
  std::vector<const SeenPod*> live;
  for (const auto& [uid, pod] : pods_) {
    if (pod.live && pod.owner == owner && pod.place == place) live.push_back(&pod);
  }
  return live;
}

bool SetChecker::IsAvailable(const SeenPod& pod, int min_ready_seconds) const {
  return pod.live && !pod.terminating && pod.ready_since > 0 &&
         (min_ready_seconds == 0 || pod.ready_since + min_ready_seconds <= now_);
}

template <typename Set>
bool SetChecker::IsServed(const Set& set, const std::string& place) const {
  return std::ranges::any_of(LivePods(set.metadata().uid(), place),
                             [&](const SeenPod* pod) { return IsAvailable(*pod, set.spec().min_ready_seconds()); });
}

template <typename Set>
void SetChecker::FindUnconverged(const Set& set, std::vector<std::string>& faults) const {
  std::vector<std::string> unserved = PlacesOf(set);
  const auto wanted = std::ssize(unserved);
  for (const auto& [uid, pod] : pods_) {
    if (pod.owner != set.metadata().uid() || (pod.terminating && !pod.live)) continue;
    const bool fine = IsAvailable(pod, 0) && pod.image == set.spec().template_().spec().containers(0).image();
    if (!fine || std::erase(unserved, pod.place) == 0) faults.push_back(fmt::format("{} should have gone", pod.name));
  }
  for (const std::string& place : unserved) faults.push_back(place + " lacks a ready pod of the template");

  const auto& status = set.status();
  bool says_so = status.observed_generation() == set.metadata().generation();
  if constexpr (std::is_same_v<Set, apps::v1::StatefulSet>) {
    says_so &= status.updated_replicas() == wanted && status.available_replicas() == wanted &&
               status.current_revision() == status.update_revision();
  } else {
    says_so &= status.updated_number_scheduled() == wanted && status.number_available() == wanted;
  }
  if (!says_so) faults.push_back("the status is " + status.ShortDebugString());
}

std::vector<std::string> SetChecker::Unconverged() {
  Violations();
  std::vector<std::string> faults;
  for (const auto& [uid, set] : stateful_sets_) FindUnconverged(set, faults);
  for (const auto& [uid, set] : daemon_sets_) FindUnconverged(set, faults);
  return faults;
}

}  // namespace skiff::e2e
