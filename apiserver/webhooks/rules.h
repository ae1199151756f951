#pragma once

#include <functional>
#include <optional>

#include "api/selector/selector.h"
#include "apiserver/webhooks/admission_review.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

// The rules and selectors by which webhooks and admission policies choose their changes.
namespace skiff::apiserver {

// Whether the rule covers the change, taken as one to the resource `id`.
bool RuleCovers(const admissionregistration::v1::RuleWithOperations& rule, const Change& change,
                const api::ResourceId& id);

// The change's own resource if it is covered; or else, if equivalents count, one that serves the same objects and is.
std::optional<api::ResourceId> CoveredResource(const Change& change, bool equivalents,
                                               const std::function<bool(const api::ResourceId&)>& covered);

bool NamespaceSelected(const api::LabelSelector& selector, const Change& change);
// By the labels of the new or the old object.
bool ObjectSelected(const api::LabelSelector& selector, const Change& change);

Strategy::Traits TraitsOf(const Change& change);

// The change as it is shown to whatever asked for the resource `id`.
Result<VersionedAttributes> AttributesAs(const api::ResourceId& id, const Change& change);

}  // namespace skiff::apiserver
