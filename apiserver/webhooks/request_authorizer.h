#pragma once

#include "apiserver/registry/registry.h"
#include "cel/activation.h"

namespace skiff::apiserver {

// Stands behind `authorizer` in the expressions that judge one change. Its answers are a SubjectAccessReview's.
class RequestAuthorizer : public cel::Activation {
 public:
  explicit RequestAuthorizer(const Change& change) : change_(change) {}

  cel::Value Variable() const;
  cel::AccessDecision Authorize(const cel::AccessCheck& check) override;

 private:
  const Change& change_;
};

}  // namespace skiff::apiserver
