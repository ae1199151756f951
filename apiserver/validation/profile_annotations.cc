#include "apiserver/validation/profile_annotations.h"

#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr char kAppArmorAnnotationPrefix[] = "container.apparmor.security.beta.kubernetes.io/";

// As a field would have it. It has no type if the annotation names none.
core::v1::AppArmorProfile ProfileNamedBy(std::string_view annotation) {
  core::v1::AppArmorProfile profile;
  if (annotation == "unconfined") profile.set_type("Unconfined");
  if (annotation == "runtime/default") profile.set_type("RuntimeDefault");
  if (annotation.starts_with("localhost/")) {
    profile.set_type("Localhost");
    *profile.mutable_localhost_profile() = Cut(annotation, '/').second;
  }
  return profile;
}

void ValidateProfileAgreement(const auto& field, std::string_view annotation, const FieldPath& at) {
  // Any other type is refused in its own right.
  if (field.type() != "Unconfined" && field.type() != "RuntimeDefault" && field.type() != "Localhost") return;
  const core::v1::AppArmorProfile named = ProfileNamedBy(annotation);
  if (named.type() != field.type()) {
    at("type").Forbidden("the type in the annotation and in the field must match");
  } else if (named.type() == "Localhost" && named.localhost_profile() != field.localhost_profile()) {
    at("localhostProfile").Forbidden("the profile in the annotation and in the field must match");
  }
}

}  // namespace

void ValidateSeccompAgreement(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at) {
  if (annotations.empty()) return;
  const auto check = [&](const auto& holder, std::string_view prefix, std::string_view name, const FieldPath& here) {
    if (!holder.security_context().has_seccomp_profile()) return;
    const auto found = annotations.find(fmt::format("{}seccomp.security.alpha.kubernetes.io/{}", prefix, name));
    if (found == annotations.end()) return;
    ValidateProfileAgreement(holder.security_context().seccomp_profile(),
                             found->second == "docker/default" ? "runtime/default" : found->second,
                             here("securityContext.seccompProfile"));
  };
  check(spec, "", "pod", at);
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    check(container, "container.", container.name(), here);
  });
}

void ValidateAppArmorAgreement(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at) {
  if (annotations.empty() || spec.os().name() == "windows") return;
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    const auto found = annotations.find(kAppArmorAnnotationPrefix + container.name());
    if (found == annotations.end()) return;
    const core::v1::SecurityContext& own = container.security_context();
    ValidateProfileAgreement(
        own.has_app_armor_profile() ? own.app_armor_profile() : spec.security_context().app_armor_profile(),
        found->second, here("securityContext.appArmorProfile"));
  });
}

void CopyAppArmorAnnotationsToFields(core::v1::Pod& pod) {
  if (pod.metadata().annotations().empty() || pod.spec().os().name() == "windows") return;
  for (auto* containers : {pod.mutable_spec()->mutable_containers(), pod.mutable_spec()->mutable_init_containers()}) {
    for (core::v1::Container& container : *containers) {
      const core::v1::AppArmorProfile named =
          ProfileNamedBy(api::ValueOf(pod.metadata().annotations(), kAppArmorAnnotationPrefix + container.name()));
      const std::string& local = named.localhost_profile();
      const bool valid = named.type() == "Localhost" ? !local.empty() && Trim(local) == local : !named.type().empty();
      if (valid && !container.security_context().has_app_armor_profile() &&
          !SameMessage(named, pod.spec().security_context().app_armor_profile())) {
        *container.mutable_security_context()->mutable_app_armor_profile() = named;
      }
    }
  }
}

bool IsAppArmorAnnotation(std::string_view key) { return key.starts_with(kAppArmorAnnotationPrefix); }

}  // namespace skiff::apiserver
