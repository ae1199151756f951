#include "containers/pod/references.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "api/json.h"
#include "api/object.h"
#include "api/quantity.h"
#include "base/text.h"
#include "client/typed.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::containers {
namespace {

std::string QuotedPairs(const api::StringMap& map) {
  std::string text;
  for (const auto& [key, value] : KeyValues(map.begin(), map.end())) {
    text += fmt::format("{}{}=", text.empty() ? "" : "\n", key);
    api::AppendJsonString(text, value);
  }
  return text;
}

template <typename Item>
const Item* NamedIn(const google::protobuf::RepeatedPtrField<Item>& first,
                    const google::protobuf::RepeatedPtrField<Item>& second, std::string_view name) {
  for (const auto* items : {&first, &second}) {
    for (const Item& item : *items) {
      if (item.name() == name) return &item;
    }
  }
  return nullptr;
}

int64_t ScaledAmount(std::string_view text, std::string_view resource) {
  return (resource == "cpu" ? api::MilliValue(text) : api::WholeValue(text)).value_or(0);
}

}  // namespace

DataReader ReadDataThrough(client::Client& client, std::string namespace_name) {
  return [&client, space = std::move(namespace_name)](DataKind kind, const std::string& name) -> Result<KeyValues> {
    if (kind == DataKind::kSecret) {
      const core::v1::Secret secret = SKIFF_TRY(client::Typed<core::v1::Secret>(client, space).Get(name));
      return KeyValues(secret.data().begin(), secret.data().end());
    }
    const core::v1::ConfigMap map = SKIFF_TRY(client::Typed<core::v1::ConfigMap>(client, space).Get(name));
    KeyValues data(map.data().begin(), map.data().end());
    data.insert(map.binary_data().begin(), map.binary_data().end());
    return data;
  };
}

Result<KeyValues> ReadData(const DataReader& reader, DataKind kind, const std::string& name, bool optional) {
  Result<KeyValues> data = reader(kind, name);
  if (!data.Is(Reason::kNotFound)) return data;
  if (optional) return KeyValues();
  return Fail(Reason::kNotFound, "{} \"{}\" not found", kind == DataKind::kSecret ? "secret" : "configmap", name);
}

Error MissingKey(DataKind kind, std::string_view name, std::string_view key) {
  return Fail(Reason::kNotFound, "couldn't find key {} in {} {}", key,
              kind == DataKind::kSecret ? "Secret" : "ConfigMap", name);
}

Result<std::string> PodField(const core::v1::Pod& pod, std::string_view path) {
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  const auto [field, subscript] = Cut(path, '[');
  if (field == "metadata.labels" || field == "metadata.annotations") {
    const api::StringMap& map = field == "metadata.labels" ? metadata.labels() : metadata.annotations();
    if (subscript.empty()) return QuotedPairs(map);
    return std::string(api::ValueOf(map, Cut(Cut(subscript, '\'').second, '\'').first));
  }
  if (path == "metadata.name") return metadata.name();
  if (path == "metadata.namespace") return metadata.namespace_();
  if (path == "metadata.uid") return metadata.uid();
  if (path == "spec.nodeName") return pod.spec().node_name();
  if (path == "spec.serviceAccountName") return pod.spec().service_account_name();
  if (path == "status.hostIP" || path == "status.hostIPs") return pod.status().host_ip();
  if (path == "status.podIP" || path == "status.podIPs") return pod.status().pod_ip();
  return Fail(Reason::kInvalid, "unsupported fieldPath: {}", path);
}

Result<std::string> ResourceField(const core::v1::Pod& pod, std::string_view asker,
                                  const core::v1::ResourceFieldSelector& selector) {
  const core::v1::Container* container =
      FindContainer(pod, selector.container_name().empty() ? asker : selector.container_name());
  // The asker is then an ephemeral container, which has no resources.
  if (container == nullptr && selector.container_name().empty()) container = &core::v1::Container::default_instance();
  if (container == nullptr) return Fail(Reason::kInvalid, "no container is named \"{}\"", selector.container_name());
  const auto [side, resource] = Cut(selector.resource(), '.');
  const core::v1::ResourceRequirements& resources = container->resources();
  int64_t amount = AmountOf(side == "limits" ? resources.limits() : resources.requests(), std::string(resource));
  if (amount == 0 && side == "limits") amount = MachineCapacity(resource);
  int64_t divisor = ScaledAmount(selector.divisor().text(), resource);
  if (divisor <= 0) divisor = ScaledAmount("1", resource);
  return std::to_string(amount / divisor + (amount % divisor > 0 ? 1 : 0));
}

const core::v1::Container* FindContainer(const core::v1::Pod& pod, std::string_view name) {
  return NamedIn(pod.spec().containers(), pod.spec().init_containers(), name);
}

const core::v1::EphemeralContainer* FindEphemeralContainer(const core::v1::Pod& pod, std::string_view name) {
  for (const core::v1::EphemeralContainer& container : pod.spec().ephemeral_containers()) {
    if (container.ephemeral_container_common().name() == name) return &container;
  }
  return nullptr;
}

const core::v1::ContainerStatus* FindContainerStatus(const core::v1::Pod& pod, std::string_view name) {
  const core::v1::PodStatus& status = pod.status();
  const auto* found = NamedIn(status.container_statuses(), status.init_container_statuses(), name);
  return found != nullptr ? found : NamedIn(status.ephemeral_container_statuses(), {}, name);
}

int ResolvePort(const core::v1::Container& container, const meta::v1::IntOrString& port) {
  if (port.type() == 0) return port.int_val();
  for (const core::v1::ContainerPort& declared : container.ports()) {
    if (declared.name() == port.str_val()) return declared.container_port();
  }
  return 0;
}

int64_t AmountOf(const google::protobuf::Map<std::string, meta::v1::Quantity>& amounts, const std::string& resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? 0 : ScaledAmount(found->second.text(), resource);
}

int64_t MachineCapacity(std::string_view resource) {
  if (resource == "cpu") return sysconf(_SC_NPROCESSORS_ONLN) * 1000;
  if (resource == "memory") return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  struct statvfs disk{};
  return resource == "ephemeral-storage" && statvfs("/", &disk) == 0 ? disk.f_blocks * disk.f_frsize : 0;
}

}  // namespace skiff::containers
