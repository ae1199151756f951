#include "controllers/node/missing_config.h"

#include <utility>

#include "api/wire.h"
#include "kubelet/required_config.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::controllers {
namespace {

bool HasConfigKey(const Object& source, const kubelet::ConfigReference& reference) {
  using core::v1::ConfigMap;
  static_assert(int{ConfigMap::kDataFieldNumber} == int{core::v1::Secret::kDataFieldNumber});
  const bool binary_will_do = !reference.secret && !reference.volume.empty();
  api::wire::Reader reader(*source.bytes);
  for (api::wire::Field field; reader.Next(field);) {
    const bool is_entry = field.number == ConfigMap::kDataFieldNumber ||
                          (binary_will_do && field.number == ConfigMap::kBinaryDataFieldNumber);
    if (is_entry && api::wire::Find(field.bytes, 1).bytes == reference.key) return true;
  }
  return false;
}

}  // namespace

std::vector<MissingConfig> FindMissingConfig(const Cache& cache, const core::v1::Pod& pod) {
  const std::string& namespace_name = pod.metadata().namespace_();
  std::vector<MissingConfig> missing;
  for (const kubelet::ConfigReference& reference : kubelet::RequiredConfig(pod.spec())) {
    // Nearly every pod mounts this one, which is the cluster's to publish and not the user's.
    if (!reference.secret && reference.name == "kube-root-ca.crt") continue;
    Key key = reference.secret ? KeyFor<core::v1::Secret>(namespace_name, reference.name)
                               : KeyFor<core::v1::ConfigMap>(namespace_name, reference.name);
    const Object* source = cache.Find(key);
    if (source != nullptr && (reference.key.empty() || HasConfigKey(*source, reference))) continue;
    const std::string named = fmt::format(R"({} "{}")", reference.secret ? "secret" : "configmap", reference.name);
    missing.push_back({std::move(key),
                       source == nullptr ? named + " not found" : fmt::format("{} has no key {}", named, reference.key),
                       std::string(reference.volume), std::string(reference.container)});
  }
  return missing;
}

}  // namespace skiff::controllers
