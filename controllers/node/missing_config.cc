#include "controllers/node/missing_config.h"

#include <map>
#include <utility>

#include "api/wire.h"
#include "kubelet/required_config.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::controllers {
namespace {

using ConfigKeys = std::map<std::string_view, bool>;  // Whether each is in binaryData.

ConfigKeys ConfigKeysOf(const Object& source) {
  using core::v1::ConfigMap;
  static_assert(int{ConfigMap::kDataFieldNumber} == int{core::v1::Secret::kDataFieldNumber});
  ConfigKeys keys;
  api::wire::Reader reader(*source.bytes);
  for (api::wire::Field field; reader.Next(field);) {
    const bool binary = source.Is<ConfigMap>() && field.number == ConfigMap::kBinaryDataFieldNumber;
    if (binary || field.number == ConfigMap::kDataFieldNumber)
      keys.emplace(api::wire::Find(field.bytes, 1).bytes, binary);
  }
  return keys;
}

}  // namespace

std::vector<MissingConfig> FindMissingConfig(const Cache& cache, const core::v1::Pod& pod) {
  const std::string& namespace_name = pod.metadata().namespace_();
  std::map<const Object*, ConfigKeys> keys;
  const auto has_key = [&](const Object& source, const kubelet::ConfigReference& reference) {
    const auto [known, is_new] = keys.try_emplace(&source);
    if (is_new) known->second = ConfigKeysOf(source);
    const auto found = known->second.find(reference.key);
    return found != known->second.end() && (!found->second || !reference.volume.empty());
  };
  std::vector<MissingConfig> missing;
  for (const kubelet::ConfigReference& reference : kubelet::RequiredConfig(pod.spec())) {
    // Nearly every pod mounts this one, which is the cluster's to publish and not the user's.
    if (!reference.secret && reference.name == "kube-root-ca.crt") continue;
    Key key = reference.secret ? KeyFor<core::v1::Secret>(namespace_name, reference.name)
                               : KeyFor<core::v1::ConfigMap>(namespace_name, reference.name);
    const Object* source = cache.Find(key);
    if (source != nullptr && (reference.key.empty() || has_key(*source, reference))) continue;
    const std::string named = fmt::format(R"({} "{}")", reference.secret ? "secret" : "configmap", reference.name);
    missing.push_back({std::move(key),
                       source == nullptr ? named + " not found" : fmt::format("{} has no key {}", named, reference.key),
                       std::string(reference.volume), std::string(reference.container)});
  }
  return missing;
}

}  // namespace skiff::controllers
