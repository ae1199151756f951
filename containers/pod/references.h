#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "client/client.h"
#include "proto/core/v1/pod.pb.h"

// What a pod's variables and volumes can refer to.
namespace skiff::containers {

using KeyValues = std::map<std::string, std::string, std::less<>>;

enum class DataKind { kConfigMap, kSecret };

// The data of an object in the pod's namespace, or kNotFound.
using DataReader = std::function<Result<KeyValues>(DataKind kind, const std::string& name)>;

DataReader ReadDataThrough(client::Client& client, std::string namespace_name);
// No data if the object is missing and optional.
Result<KeyValues> ReadData(const DataReader& reader, DataKind kind, const std::string& name, bool optional);
Error MissingKey(DataKind kind, std::string_view name, std::string_view key);

// The value of a fieldRef, such as "metadata.labels['app']".
Result<std::string> PodField(const core::v1::Pod& pod, std::string_view path);
// The value of a resourceFieldRef. `asker` is the container meant if it names none.
Result<std::string> ResourceField(const core::v1::Pod& pod, std::string_view asker,
                                  const core::v1::ResourceFieldSelector& selector);

// An init container or an ordinary one, or null.
const core::v1::Container* FindContainer(const core::v1::Pod& pod, std::string_view name);
const core::v1::EphemeralContainer* FindEphemeralContainer(const core::v1::Pod& pod, std::string_view name);
// Of a container of any kind, or null.
const core::v1::ContainerStatus* FindContainerStatus(const core::v1::Pod& pod, std::string_view name);

// Zero if the container has no such port.
int ResolvePort(const core::v1::Container& container, const meta::v1::IntOrString& port);

// CPU in thousandths, or another resource in units. Zero if it is not stated.
int64_t AmountOf(const google::protobuf::Map<std::string, meta::v1::Quantity>& amounts, const std::string& resource);
// The same of this machine.
int64_t MachineCapacity(std::string_view resource);

}  // namespace skiff::containers
