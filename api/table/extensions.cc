// Tables of aggregated APIs, signing requests and admission policies.

#include "api/table/layout.h"
#include "proto/admissionregistration/v1/policies.pb.h"
#include "proto/apiregistration/v1/api_service.pb.h"
#include "proto/certificates/v1/signing_request.pb.h"

namespace skiff::api {
namespace {

JsonArray ApiServiceCells(const apiregistration::v1::APIService& registration, Time now) {
  const auto& service = registration.spec().service();
  std::string available = "Unknown";
  if (const auto* condition = ConditionOfType(registration.status(), "Available")) {
    const bool explained = condition->status() != "True" && !condition->reason().empty();
    available = condition->status() + (explained ? fmt::format(" ({})", condition->reason()) : "");
  }
  return {registration.metadata().name(),
          registration.spec().has_service() ? service.namespace_() + '/' + service.name() : "Local", available,
          AgeCell(registration, now)};
}

JsonArray SigningRequestCells(const certificates::v1::CertificateSigningRequest& request, Time now) {
  const auto has = [&](std::string_view type) { return ConditionOfType(request.status(), type) != nullptr; };
  std::string state = has("Denied") ? "Denied" : has("Approved") ? "Approved" : "Pending";
  if (has("Failed")) state += ",Failed";
  if (!request.status().certificate().empty()) state += ",Issued";
  const auto& spec = request.spec();
  return {request.metadata().name(),
          AgeCell(request, now),
          spec.signer_name(),
          spec.username(),
          spec.has_expiration_seconds() ? HumanDuration(std::chrono::seconds(spec.expiration_seconds())) : "<none>",
          state};
}

JsonArray AdmissionPolicyCells(const admissionregistration::v1::ValidatingAdmissionPolicy& policy, Time now) {
  const auto& kind = policy.spec().param_kind();
  return {policy.metadata().name(), policy.spec().validations_size(),
          policy.spec().has_param_kind() ? kind.api_version() + '/' + kind.kind() : "<unset>", AgeCell(policy, now)};
}

JsonArray PolicyBindingCells(const admissionregistration::v1::ValidatingAdmissionPolicyBinding& binding, Time now) {
  const auto& reference = binding.spec().param_ref();
  std::string params = reference.has_selector() ? SelectorCell(reference.selector()) : "<unset>";
  if (!reference.name().empty()) params = CellOr(reference.namespace_(), "*") + '/' + reference.name();
  return {binding.metadata().name(), binding.spec().policy_name(), params, AgeCell(binding, now)};
}

}  // namespace

void AddExtensionLayouts(std::vector<TableLayout>& layouts) {
  layouts.insert(layouts.end(),
                 {
                     LayoutOf<apiregistration::v1::APIService>("Name,Service,Available,Age", ApiServiceCells),
                     LayoutOf<certificates::v1::CertificateSigningRequest>(
                         "Name,Age,SignerName,Requestor,RequestedDuration,Condition", SigningRequestCells),
                     LayoutOf<admissionregistration::v1::ValidatingAdmissionPolicy>(
                         "Name,Validations:integer,ParamKind,Age", AdmissionPolicyCells),
                     LayoutOf<admissionregistration::v1::ValidatingAdmissionPolicyBinding>(
                         "Name,PolicyName,ParamRef,Age", PolicyBindingCells),
                 });
}

}  // namespace skiff::api
