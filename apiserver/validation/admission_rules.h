#pragma once

#include "apiserver/validation/validation.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

// What webhook configurations and admission policies have in common.
namespace skiff::apiserver {

void ValidateAdmissionRule(const admissionregistration::v1::RuleWithOperations& rule, const FieldPath& at);
// All but whether they compile. `parent` is the path of what has them.
void ValidateMatchConditions(
    const google::protobuf::RepeatedPtrField<admissionregistration::v1::MatchCondition>& conditions,
    const FieldPath& parent);

// Whether a rule asks by name for requests that change no stored object, and so do not pass through admission.
bool AsksForUnseenRequests(const admissionregistration::v1::RuleWithOperations& rule);

}  // namespace skiff::apiserver
