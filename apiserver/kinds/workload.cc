#include "apiserver/kinds/workload.h"

#include "api/rollout/revisions.h"
#include "base/text.h"

namespace skiff::apiserver {

void ValidateSelectedTemplate(const meta::v1::LabelSelector& selector, const core::v1::PodTemplateSpec& pod,
                              const FieldPath& at) {
  ValidateLabelSelector(selector, at("selector"));
  const Result<api::LabelSelector> parsed = api::LabelSelector::From(selector);
  if (!parsed.ok()) return at("selector").Invalid("invalid label selector");
  if (parsed->empty()) at("selector").Invalid("empty selector is invalid for a workload");
  if (!parsed->Matches(pod.metadata().labels())) {
    at("template.metadata.labels")
        .Invalid(api::LabelSelector::Equalities(pod.metadata().labels()).Text(),
                 "`selector` does not match template `labels`");
  }
  ValidatePodTemplate(pod, at("template"));
  ValidateLongRunning(pod, at("template"));
}

void ValidateLongRunning(const core::v1::PodTemplateSpec& pod, const FieldPath& at) {
  at("spec.restartPolicy").OneOf(pod.spec().restart_policy(), {"Always"});
  if (pod.spec().has_active_deadline_seconds()) {
    at("spec.activeDeadlineSeconds").Forbidden("is not supported for pods that are meant to keep running");
  }
}

std::optional<int64_t> ValidateCountOrPercent(const meta::v1::IntOrString& amount, const FieldPath& at) {
  if (amount.type() == 0)
    return at.AtLeast(amount.int_val(), 0) ? std::optional<int64_t>(amount.int_val()) : std::nullopt;
  const std::string_view text = amount.str_val();
  if (text.ends_with('%')) {
    if (const auto percent = ParseInteger<uint32_t>(text.substr(0, text.size() - 1))) return *percent;
  }
  at.Invalid(text, "a valid percent string must be digits followed by '%'; write a count without quotes");
  return std::nullopt;
}

std::optional<int64_t> ValidateShare(const meta::v1::IntOrString& amount, const FieldPath& at) {
  const std::optional<int64_t> number = ValidateCountOrPercent(amount, at);
  if (amount.type() != 0 && number > 100) at.Invalid(amount.str_val(), "must not be greater than 100%");
  return number;
}

void KeepRollbackRequestId(const Change& change) {
  if (change.call.request.subresource == "rollback") return;
  CopyRollbackRequestId(change.old != nullptr ? api::MetadataOf(*change.old) : meta::v1::ObjectMeta::default_instance(),
                        api::MutableMetadataOf(*change.object));
}

void CopyRollbackRequestId(const meta::v1::ObjectMeta& from, meta::v1::ObjectMeta& to) {
  to.mutable_annotations()->erase(api::kRequestIdAnnotation);
  const std::string_view id = api::ValueOf(from.annotations(), api::kRequestIdAnnotation);
  if (!id.empty()) (*to.mutable_annotations())[api::kRequestIdAnnotation] = id;
}

}  // namespace skiff::apiserver
