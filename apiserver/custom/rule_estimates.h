#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apiserver/validation/validation.h"

// The limits on what a schema's rules could cost, by Kubernetes' estimate.
namespace skiff::apiserver {

// `part` is "rule" or "messageExpression".
void CheckEstimatedCost(double cost, std::string_view part, const FieldPath& rule);

// Of all the expressions in one version's schema.
class EstimatedTotal {
 public:
  void Add(double cost, const FieldPath& expression);
  // If the total is too high, this also names the expressions that add most to it.
  void Check(const FieldPath& schema) const;

 private:
  double total_ = 0;
  std::vector<std::pair<double, std::string>> dearest_;  // In falling order.
};

// Whether EstimatedTotal::Check gave it.
bool IsAboutEstimatedTotal(const Cause& cause);

}  // namespace skiff::apiserver
