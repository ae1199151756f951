#include "controllers/runner/pod_control.h"

#include "controllers/runner/plan.h"

namespace skiff::controllers {

core::v1::Pod PodFromTemplate(const core::v1::PodTemplateSpec& pod_template, const api::Message& owner) {
  core::v1::Pod pod;
  meta::v1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_namespace_(api::MetadataOf(owner).namespace_());
  metadata.set_generate_name(api::MetadataOf(owner).name() + "-");
  *metadata.mutable_labels() = pod_template.metadata().labels();
  *metadata.mutable_annotations() = pod_template.metadata().annotations();
  *metadata.mutable_finalizers() = pod_template.metadata().finalizers();
  *metadata.add_owner_references() = ControlledBy(owner);
  *pod.mutable_spec() = pod_template.spec();
  return pod;
}

}  // namespace skiff::controllers
