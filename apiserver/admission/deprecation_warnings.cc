#include <algorithm>
#include <span>

#include "api/object.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/validation/validation.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/core/v1/claim.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/replication_controller.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::apiserver {
namespace {
namespace deprecations {

using core::v1::VolumeSource;

struct Key {
  std::string_view name;  // One that ends in a slash stands for all that start so.
  std::string_view successor;
};

constexpr Key kNodeLabels[] = {
    {"beta.kubernetes.io/arch", "kubernetes.io/arch"},
    {"beta.kubernetes.io/os", "kubernetes.io/os"},
    {"beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"},
};
constexpr Key kPodAnnotations[] = {
    {"scheduler.alpha.kubernetes.io/critical-pod", "priorityClassName"},
    {"security.alpha.kubernetes.io/sysctls", "securityContext.sysctls"},
    {"security.alpha.kubernetes.io/unsafe-sysctls", "securityContext.sysctls"},
    {"seccomp.security.alpha.kubernetes.io/pod", "securityContext.seccompProfile"},
    {"container.seccomp.security.alpha.kubernetes.io/", "securityContext.seccompProfile"},
    {"container.apparmor.security.beta.kubernetes.io/", "securityContext.appArmorProfile"},
};
constexpr Key kIngressAnnotations[] = {{"kubernetes.io/ingress.class", "spec.ingressClassName"}};
constexpr Key kServiceAnnotations[] = {
    {"service.kubernetes.io/topology-aware-hints", "service.kubernetes.io/topology-mode"}};
constexpr Key kStorageAnnotations[] = {{"volume.beta.kubernetes.io/storage-class", "spec.storageClassName"}};

struct Source {
  std::string_view name;
  bool (VolumeSource::*is_set)() const;
};

constexpr Source kVolumeSources[] = {
    {"cephfs", &VolumeSource::has_cephfs},
    {"flocker", &VolumeSource::has_flocker},
    {"gitRepo", &VolumeSource::has_git_repo},
    {"glusterfs", &VolumeSource::has_glusterfs},
    {"photonPersistentDisk", &VolumeSource::has_photon_persistent_disk},
    {"quobyte", &VolumeSource::has_quobyte},
    {"rbd", &VolumeSource::has_rbd},
    {"scaleIO", &VolumeSource::has_scale_io},
    {"storageos", &VolumeSource::has_storageos},
};

void WarnOfKey(std::span<const Key> deprecated, std::string_view key, const FieldPath& at, Call& call) {
  const auto found = std::ranges::find_if(deprecated, [&](const Key& each) {
    return each.name.ends_with('/') ? key.starts_with(each.name) : key == each.name;
  });
  if (found == deprecated.end()) return;
  call.Warn(fmt::format("{}: {} is deprecated; use {:?} instead", at.Text(), key, found->successor));
}

void WarnOfKeys(std::span<const Key> deprecated, const api::StringMap& map, const FieldPath& at, Call& call) {
  const auto earlier = std::ssize(call.warnings);
  for (const auto& [key, value] : map) WarnOfKey(deprecated, key, at.Key(key), call);
  std::sort(call.warnings.begin() + earlier, call.warnings.end());  // The map has no order.
}

void WarnOfTerm(const core::v1::NodeSelectorTerm& term, const FieldPath& at, Call& call) {
  ForEachAt(term.match_expressions(), at, "matchExpressions", [&](const auto& expression, const FieldPath& here) {
    WarnOfKey(kNodeLabels, expression.key(), here("key"), call);
  });
}

void WarnOfPlacement(const core::v1::PodSpec& spec, const FieldPath& at, Call& call) {
  WarnOfKeys(kNodeLabels, spec.node_selector(), at("nodeSelector"), call);
  const core::v1::NodeAffinity& affinity = spec.affinity().node_affinity();
  ForEachAt(affinity.required_during_scheduling_ignored_during_execution().node_selector_terms(), at,
            "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
            [&](const auto& term, const FieldPath& here) { WarnOfTerm(term, here, call); });
  ForEachAt(affinity.preferred_during_scheduling_ignored_during_execution(), at,
            "affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution",
            [&](const auto& term, const FieldPath& here) { WarnOfTerm(term.preference(), here("preference"), call); });
  ForEachAt(spec.topology_spread_constraints(), at, "topologySpreadConstraints",
            [&](const auto& constraint, const FieldPath& here) {
              WarnOfKey(kNodeLabels, constraint.topology_key(), here("topologyKey"), call);
            });
}

// Of a pod or a template.
void WarnOfPod(const meta::v1::ObjectMeta& metadata, const core::v1::PodSpec& spec, const FieldPath& at, Call& call) {
  WarnOfKeys(kPodAnnotations, metadata.annotations(), at("metadata.annotations"), call);
  WarnOfPlacement(spec, at("spec"), call);
  ForEachAt(spec.volumes(), at, "spec.volumes", [&](const core::v1::Volume& volume, const FieldPath& here) {
    for (const Source& source : kVolumeSources) {
      if ((volume.volume_source().*source.is_set)()) call.Warn(here(source.name).Text() + ": deprecated");
    }
  });
}

void WarnOfTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& at, Call& call) {
  WarnOfPod(pod.metadata(), pod.spec(), at, call);
}

template <typename... Workloads>
void WarnOfWorkloads(const Change& change, const FieldPath& root) {
  const auto warn = [&](const auto* workload) {
    if (workload != nullptr) WarnOfTemplate(workload->spec().template_(), root("spec.template"), change.call);
  };
  (warn(WrittenAs<Workloads>(change)), ...);
}

void WarnOfTemplates(const Change& change, const FieldPath& root) {
  if (const auto* cron_job = WrittenAs<batch::v1::CronJob>(change)) {
    WarnOfTemplate(cron_job->spec().job_template().spec().template_(), root("spec.jobTemplate.spec.template"),
                   change.call);
  } else if (const auto* stored = WrittenAs<core::v1::PodTemplate>(change)) {
    WarnOfTemplate(stored->template_(), root("template"), change.call);
  } else {
    WarnOfWorkloads<apps::v1::Deployment, apps::v1::ReplicaSet, apps::v1::StatefulSet, apps::v1::DaemonSet,
                    batch::v1::Job, core::v1::ReplicationController>(change, root);
  }
}

std::span<const Key> DeprecatedAnnotations(const Change& change) {
  if (WrittenAs<core::v1::Service>(change) != nullptr) return kServiceAnnotations;
  if (WrittenAs<core::v1::PersistentVolumeClaim>(change) != nullptr ||
      WrittenAs<core::v1::PersistentVolume>(change) != nullptr) {
    return kStorageAnnotations;
  }
  const auto* ingress = WrittenAs<networking::v1::Ingress>(change);
  if (ingress != nullptr && change.old == nullptr && ingress->spec().ingress_class_name().empty())
    return kIngressAnnotations;
  return {};
}

class Plugin final : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    if (change.object == nullptr || !change.call.request.subresource.empty()) return {};
    std::vector<Cause> none;
    const FieldPath root(none);
    const meta::v1::ObjectMeta& metadata = api::MetadataOf(*change.object);
    WarnOfKeys(DeprecatedAnnotations(change), metadata.annotations(), root("metadata.annotations"), change.call);
    if (const auto* pod = WrittenAs<core::v1::Pod>(change)) {
      if (change.old == nullptr) WarnOfPod(metadata, pod->spec(), root, change.call);
    } else if (change.old == nullptr || metadata.generation() != api::MetadataOf(*change.old).generation()) {
      WarnOfTemplates(change, root);
    }
    return {};
  }
};

}  // namespace deprecations
}  // namespace

AdmissionPluginPtr DeprecationWarnings() { return std::make_shared<deprecations::Plugin>(); }

}  // namespace skiff::apiserver
