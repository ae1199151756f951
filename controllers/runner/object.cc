#include "controllers/runner/object.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "api/sim/simulation.h"
#include "api/wire.h"
#include "base/text.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

namespace wire = api::wire;
using core::v1::Pod;
using meta::v1::ObjectMeta;

int64_t SecondsInTime(std::string_view time) {
  return static_cast<int64_t>(wire::Find(time, meta::v1::Time::kSecondsFieldNumber).integer);
}

Owner ReadOwner(std::string_view bytes) {
  using Reference = meta::v1::OwnerReference;
  Owner owner;
  wire::Reader reader(bytes);
  for (wire::Field field; reader.Next(field);) {
    if (field.number == Reference::kApiVersionFieldNumber) owner.api_version = field.bytes;
    if (field.number == Reference::kKindFieldNumber) owner.kind = field.bytes;
    if (field.number == Reference::kNameFieldNumber) owner.name = field.bytes;
    if (field.number == Reference::kUidFieldNumber) owner.uid = field.bytes;
    if (field.number == Reference::kControllerFieldNumber) owner.controller = field.integer != 0;
    if (field.number == Reference::kBlockOwnerDeletionFieldNumber) owner.blocks_deletion = field.integer != 0;
  }
  return owner;
}

void ReadPodAnnotation(PodFacts& pod, std::string_view entry) {
  const std::string_view key = wire::Find(entry, 1).bytes;
  pod.scripted |= key.starts_with(api::kSimulationPrefix);
  if (key == "controller.kubernetes.io/pod-deletion-cost") {
    pod.deletion_cost = ParseInteger<int32_t>(wire::Find(entry, 2).bytes).value_or(0);
  }
}

// Relies on canonical order: the deletion timestamp comes before the finalizers.
void ReadMetadataField(Object& object, const wire::Field& field) {
  switch (field.number) {
    case ObjectMeta::kNameFieldNumber:
      object.name = field.bytes;
      break;
    case ObjectMeta::kNamespaceFieldNumber:
      object.namespace_name = field.bytes;
      break;
    case ObjectMeta::kUidFieldNumber:
      object.uid = field.bytes;
      break;
    case ObjectMeta::kResourceVersionFieldNumber:
      object.resource_version = field.bytes;
      break;
    case ObjectMeta::kCreationTimestampFieldNumber:
      object.created = SecondsInTime(field.bytes);
      break;
    case ObjectMeta::kDeletionTimestampFieldNumber:
      object.terminating = true;
      break;
    case ObjectMeta::kLabelsFieldNumber:
      object.labels = object.labels * 31 + Fingerprint(field.bytes);
      break;
    case ObjectMeta::kAnnotationsFieldNumber:
      if (object.Is<Pod>()) ReadPodAnnotation(object.pod, field.bytes);
      break;
    case ObjectMeta::kOwnerReferencesFieldNumber:
      object.owners.push_back(ReadOwner(field.bytes));
      break;
    case ObjectMeta::kFinalizersFieldNumber:
      object.orphans_dependents |= object.terminating && field.bytes == "orphan";
      object.awaits_dependents |= object.terminating && field.bytes == "foregroundDeletion";
      break;
    default:
      break;
  }
}

Phase PhaseNamed(std::string_view name) {
  if (name == "Running") return Phase::kRunning;
  if (name == "Succeeded" || name == "Failed") return Phase::kFinished;
  return name == "Unknown" ? Phase::kUnknown : Phase::kPending;
}

void ReadPodCondition(PodFacts& pod, std::string_view condition) {
  using Condition = core::v1::PodCondition;
  if (wire::Find(condition, Condition::kTypeFieldNumber).bytes != "Ready") return;
  pod.ready = wire::Find(condition, Condition::kStatusFieldNumber).bytes == "True";
  if (pod.ready)
    pod.ready_since = SecondsInTime(wire::Find(condition, Condition::kLastTransitionTimeFieldNumber).bytes);
}

void ReadPodFacts(PodFacts& pod, std::string_view bytes) {
  using Status = core::v1::PodStatus;
  pod.bound = !wire::Dig(bytes, {Pod::kSpecFieldNumber, core::v1::PodSpec::kNodeNameFieldNumber}).empty();
  wire::Reader reader(wire::Find(bytes, Pod::kStatusFieldNumber).bytes);
  for (wire::Field field; reader.Next(field);) {
    if (field.number == Status::kPhaseFieldNumber) pod.phase = PhaseNamed(field.bytes);
    if (field.number == Status::kConditionsFieldNumber) ReadPodCondition(pod, field.bytes);
    if (field.number == Status::kContainerStatusesFieldNumber) {
      const wire::Field restarts = wire::Find(field.bytes, core::v1::ContainerStatus::kRestartCountFieldNumber);
      pod.restarts = std::max(pod.restarts, static_cast<int32_t>(restarts.integer));
    }
  }
}

}  // namespace

std::string_view Key::namespace_name() const { return Cut(path, '/').first; }

std::string_view Key::name() const { return Cut(path, '/').second; }

std::string Key::Text() const { return resource->id.name + (resource->namespaced ? "/" : "") + path; }

bool Key::operator<(const Key& other) const {
  return resource == other.resource ? path < other.path : resource->stored_as < other.resource->stored_as;
}

std::string PathOf(std::string_view namespace_name, std::string_view name) {
  std::string path;
  path.reserve(namespace_name.size() + 1 + name.size());
  path.append(namespace_name).append("/").append(name);
  return path;
}

Object::Object(const api::Resource& of_resource, Bytes object_bytes)
    : resource(&of_resource), bytes(std::move(object_bytes)) {
  wire::Reader reader(meta().bytes());
  for (wire::Field field; reader.Next(field);) ReadMetadataField(*this, field);
  if (Is<Pod>()) ReadPodFacts(pod, *bytes);
}

const Owner* Object::controller() const {
  const auto found = std::find_if(owners.begin(), owners.end(), [](const Owner& owner) { return owner.controller; });
  return found == owners.end() ? nullptr : &*found;
}

std::string_view SpecBytes(const Object& object) { return wire::Find(*object.bytes, Pod::kSpecFieldNumber).bytes; }

std::string_view NodeNameOf(const Object& pod) {
  return pod.pod.bound ? wire::Find(SpecBytes(pod), core::v1::PodSpec::kNodeNameFieldNumber).bytes : "";
}

}  // namespace skiff::controllers
