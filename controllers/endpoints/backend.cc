#include "controllers/endpoints/backend.h"

#include <string>

#include "api/wire.h"
#include "base/text.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

// Empty if the pod cannot be an endpoint.
std::string_view BackendAddress(const Object* pod) {
  if (pod == nullptr || pod->pod.phase == Phase::kFinished) return {};
  const std::string_view ip =
      api::wire::Dig(*pod->bytes, {core::v1::Pod::kStatusFieldNumber, core::v1::PodStatus::kPodIpFieldNumber});
  return Contains(ip, ':') ? std::string_view() : ip;
}

int32_t NamedPortIn(std::string_view container, const core::v1::ServicePort& wanted) {
  api::wire::Reader reader(container);
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number != core::v1::Container::kPortsFieldNumber) continue;
    const auto port = api::Decode<core::v1::ContainerPort>(field.bytes);
    const std::string_view protocol = port.protocol().empty() ? std::string_view("TCP") : port.protocol();
    if (port.name() == wanted.target_port().str_val() && protocol == wanted.protocol()) return port.container_port();
  }
  return 0;
}

// A name is looked for in the containers, and then in the sidecars.
int32_t TargetPortOn(std::string_view pod_spec, const core::v1::ServicePort& wanted) {
  if (wanted.target_port().type() == 0) return wanted.target_port().int_val();
  api::wire::Reader reader(pod_spec);
  for (api::wire::Field field; reader.Next(field);) {
    const bool serves = field.number == core::v1::PodSpec::kContainersFieldNumber ||
                        (field.number == core::v1::PodSpec::kInitContainersFieldNumber &&
                         api::wire::Dig(field.bytes, {core::v1::Container::kRestartPolicyFieldNumber}) == "Always");
    if (const int32_t number = serves ? NamedPortIn(field.bytes, wanted) : 0; number != 0) return number;
  }
  return 0;
}

}  // namespace

core::v1::ObjectReference ServiceBackend::Reference() const {
  core::v1::ObjectReference reference;
  reference.set_kind("Pod");
  reference.set_namespace_(std::string(pod->namespace_name));
  reference.set_name(std::string(pod->name));
  reference.set_uid(std::string(pod->uid));
  return reference;
}

bool SelectsBackends(const core::v1::Service& service) {
  return !service.spec().selector().empty() && service.spec().type() != "ExternalName";
}

std::vector<ServiceBackend> BackendsAmong(const core::v1::Service& service, std::span<const Object* const> pods) {
  using core::v1::PodSpec;
  std::vector<ServiceBackend> backends;
  for (const Object* pod : pods) {
    const std::string_view ip = BackendAddress(pod);
    if (ip.empty()) continue;
    const std::string_view spec = SpecBytes(*pod);
    ServiceBackend& backend = backends.emplace_back();
    backend.pod = pod;
    backend.ip = ip;
    backend.node_name = api::wire::Find(spec, PodSpec::kNodeNameFieldNumber).bytes;
    if (api::wire::Find(spec, PodSpec::kSubdomainFieldNumber).bytes == service.metadata().name())
      backend.hostname = api::wire::Find(spec, PodSpec::kHostnameFieldNumber).bytes;
    for (const core::v1::ServicePort& port : service.spec().ports()) backend.ports.push_back(TargetPortOn(spec, port));
  }
  return backends;
}

// A pod's ports and host name cannot change.
bool ChangesBackend(const Delta& pod) {
  const std::string_view ip = BackendAddress(pod.after);
  if (ip != BackendAddress(pod.before)) return true;
  return !ip.empty() &&
         (pod.before->labels != pod.after->labels || pod.before->terminating != pod.after->terminating ||
          pod.before->pod.ready != pod.after->pod.ready || pod.before->pod.bound != pod.after->pod.bound);
}

api::StringMap InheritedLabels(const core::v1::Service& service) {
  constexpr char kHeadless[] = "service.kubernetes.io/headless";
  api::StringMap labels = service.metadata().labels();
  labels.erase(kHeadless);
  if (service.spec().cluster_ip().empty() || service.spec().cluster_ip() == "None") labels[kHeadless] = "";
  return labels;
}

}  // namespace skiff::controllers
