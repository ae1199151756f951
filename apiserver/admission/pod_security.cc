#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/admission/pod_security_standards.h"
#include "apiserver/kinds/pod_subresources.h"
#include "apiserver/validation/validation.h"
#include "base/log.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/replication_controller.pb.h"

namespace skiff::apiserver {
namespace pod_security {
namespace {

constexpr std::string_view kLabelPrefix = "pod-security.kubernetes.io/";

std::optional<int> ParseVersion(std::string_view text) {
  if (text == "latest") return kLatest;
  const std::optional<int> minor = ParseInteger<int>(Cut(text, '.').second);
  return minor && *minor >= 0 && text == fmt::format("v1.{}", *minor) ? minor : std::nullopt;
}

// What a namespace's labels ask for.
struct NamespacePolicy {
  explicit NamespacePolicy(const api::StringMap& labels) {
    // Labels may have been stored unchecked. Then a level that cannot be understood must not let everything in.
    enforce = Read(labels, "enforce", {}, Level::kRestricted);
    audit = Read(labels, "audit", {}, Level::kPrivileged);
    // Unless told otherwise, warn of the workloads whose pods would be refused.
    const bool has_warn = labels.contains(std::string(kLabelPrefix) + "warn");
    warn = Read(labels, "warn", has_warn ? LevelVersion() : enforce, Level::kPrivileged);
  }

  LevelVersion enforce;
  LevelVersion audit;
  LevelVersion warn;
  std::vector<Cause> mistakes;

 private:
  LevelVersion Read(const api::StringMap& labels, std::string_view mode, LevelVersion read, Level if_unknown) {
    const auto mistake = [&](const auto& label, std::string_view detail) {
      mistakes.push_back(InvalidCause(fmt::format("metadata.labels[{}]", label.first), Quoted(label.second), detail));
    };
    if (const auto label = labels.find(fmt::format("{}{}", kLabelPrefix, mode)); label != labels.end()) {
      const auto* name = std::ranges::find(kLevelNames, label->second);
      const bool known = name != std::end(kLevelNames);
      read.level = known ? static_cast<Level>(name - kLevelNames) : if_unknown;
      if (!known) mistake(*label, fmt::format("must be one of {}", fmt::join(kLevelNames, ", ")));
    }
    if (const auto label = labels.find(fmt::format("{}{}-version", kLabelPrefix, mode)); label != labels.end()) {
      const std::optional<int> minor = ParseVersion(label->second);
      read.minor = minor.value_or(kLatest);
      if (!minor) mistake(*label, R"(must be "latest" or "v1.x")");
    }
    return read;
  }
};

// Empty if the pod meets the standard.
std::string Explain(LevelVersion standard, const auto& pod) {
  std::vector<std::string> parts;
  for (const Violation& violation : Evaluate(standard, pod.metadata(), pod.spec()))
    parts.push_back(fmt::format("{} ({})", violation.reason, fmt::join(violation.details, "; ")));
  return parts.empty() ? "" : fmt::format("PodSecurity {:?}: {}", standard.Text(), fmt::join(parts, ", "));
}

// Of a pod, or of a template, which is never refused.
template <typename PodOrTemplate>
Result<> Judge(const Change& change, const PodOrTemplate& pod) {
  const client::Request& request = change.call.request;
  const Bytes home = change.registry.Read(api::ResourceOf<core::v1::Namespace>(), "", request.namespace_name);
  // Most namespaces have none of the labels, which shows without decoding them.
  if (!home || home->find(kLabelPrefix) == std::string::npos) return {};
  const NamespacePolicy policy(api::MetaView(*home).Decode().labels());
  if (const std::string why = Explain(policy.audit, pod); !why.empty()) {
    log::Info("{} of {} in {} would violate {}", change.resource.type.kind, Printable(change.call.user.name),
              request.namespace_name, why);
  }
  if constexpr (std::is_same_v<PodOrTemplate, core::v1::Pod>) {
    if (const std::string why = Explain(policy.enforce, pod); !why.empty()) return Forbid(change, "violates " + why);
  }
  if (const std::string why = Explain(policy.warn, pod); !why.empty()) change.call.Warn("would violate " + why);
  return {};
}

// Nothing else that can change in a pod bears on what it may do.
bool ChangesWhatRuns(const core::v1::PodSpec& spec, const core::v1::PodSpec& old) {
  const auto same = [](const core::v1::Container& a, const core::v1::Container& b) { return a.image() == b.image(); };
  return !std::ranges::equal(spec.containers(), old.containers(), same) ||
         !std::ranges::equal(spec.init_containers(), old.init_containers(), same) ||
         spec.ephemeral_containers_size() != old.ephemeral_containers_size();
}

template <typename Workload, typename... Others>
const core::v1::PodTemplateSpec* TemplateAmong(const Change& change) {
  if (const auto* workload = WrittenAs<Workload>(change)) return &workload->spec().template_();
  if constexpr (sizeof...(Others) > 0) return TemplateAmong<Others...>(change);
  return nullptr;
}

const core::v1::PodTemplateSpec* WrittenTemplate(const Change& change) {
  if (const auto* bare = WrittenAs<core::v1::PodTemplate>(change)) return &bare->template_();
  if (const auto* cron = WrittenAs<batch::v1::CronJob>(change)) return &cron->spec().job_template().spec().template_();
  return TemplateAmong<apps::v1::Deployment, apps::v1::ReplicaSet, apps::v1::StatefulSet, apps::v1::DaemonSet,
                       batch::v1::Job, core::v1::ReplicationController>(change);
}

// One warning for all the pods that fail the same checks.
void WarnOfExistingPods(const Change& change, LevelVersion standard) {
  const std::string& namespace_name = change.call.request.name;
  std::map<std::string, std::pair<std::string, int>> failing;  // By their reasons, the first pod and how many more.
  for (const Bytes& bytes : change.registry.ReadAll(api::ResourceOf<core::v1::Pod>(), namespace_name)) {
    const auto pod = api::Decode<core::v1::Pod>(*bytes);
    std::vector<std::string_view> reasons;
    for (const Violation& violation : Evaluate(standard, pod.metadata(), pod.spec()))
      reasons.push_back(violation.reason);
    if (reasons.empty()) continue;
    const auto [group, first] = failing.try_emplace(fmt::to_string(fmt::join(reasons, ", ")), pod.metadata().name(), 0);
    if (!first) ++group->second.second;
  }
  if (failing.empty()) return;
  change.call.Warn(fmt::format("existing pods in namespace {:?} violate the new PodSecurity enforce level {:?}",
                               namespace_name, standard.Text()));
  for (const auto& [reasons, pods] : failing) {
    const auto& [first, more] = pods;
    const std::string others = more == 0 ? "" : fmt::format(" (and {} other pod{})", more, more == 1 ? "" : "s");
    change.call.Warn(fmt::format("{}{}: {}", first, others, reasons));
  }
}

Result<> ValidateNamespace(const Change& change, const meta::v1::ObjectMeta& metadata) {
  const NamespacePolicy policy(metadata.labels());
  const NamespacePolicy before(change.old != nullptr ? api::MetadataOf(*change.old).labels() : api::StringMap());
  // A namespace that was stored with a mistake can still be changed in other ways.
  const auto same = [](const Cause& a, const Cause& b) { return a.field == b.field && a.message == b.message; };
  if (!policy.mistakes.empty() && !std::ranges::equal(policy.mistakes, before.mistakes, same))
    return api::Invalid("", change.resource.type.kind, metadata.name(), policy.mistakes);
  const bool no_stricter =
      policy.enforce.level == Level::kPrivileged ||
      (policy.enforce.minor == before.enforce.minor && policy.enforce.level <= before.enforce.level);
  if (change.old != nullptr && !no_stricter) WarnOfExistingPods(change, policy.enforce);
  return {};
}

class PodSecurityPlugin final : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    if (!change.call.request.subresource.empty() && !IsWriteTo(change, kEphemeralContainersSubresource)) return {};
    if (const auto* pod = WrittenAs<core::v1::Pod>(change)) {
      const auto* old = static_cast<const core::v1::Pod*>(change.old);
      return old == nullptr || ChangesWhatRuns(pod->spec(), old->spec()) ? Judge(change, *pod) : Result<>();
    }
    if (const auto* space = WrittenAs<core::v1::Namespace>(change)) return ValidateNamespace(change, space->metadata());
    const core::v1::PodTemplateSpec* pod_template = WrittenTemplate(change);
    return pod_template != nullptr ? Judge(change, *pod_template) : Result<>();
  }
};

}  // namespace
}  // namespace pod_security

AdmissionPluginPtr PodSecurity() { return std::make_shared<pod_security::PodSecurityPlugin>(); }

}  // namespace skiff::apiserver
