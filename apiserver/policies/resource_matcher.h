#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/selector/selector.h"
#include "apiserver/registry/strategy.h"
#include "proto/admissionregistration/v1/policies.pb.h"

namespace skiff::apiserver {

// A policy's matchConstraints, or a binding's matchResources. Without resourceRules it matches every resource.
class ResourceMatcher {
 public:
  explicit ResourceMatcher(const admissionregistration::v1::MatchResources& match);

  // The resource under which it knows the change. Nothing if it does not match.
  std::optional<api::ResourceId> Match(const Change& change) const;
  // As TermsToMatch.
  std::vector<std::vector<std::string>> RequiredTerms() const;

 private:
  admissionregistration::v1::MatchResources match_;
  api::LabelSelector namespace_selector_;
  api::LabelSelector object_selector_;
};

}  // namespace skiff::apiserver
