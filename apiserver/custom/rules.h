#pragma once

#include <string>
#include <vector>

#include "apiserver/custom/walk.h"

// x-kubernetes-validations.
namespace skiff::apiserver {

// What all the rules may cost together, for one write.
inline constexpr int64_t kRuleBudget = 10'000'000;

// How rules see values of this structure. Those below it must have their shapes already.
cel::ShapePtr RuleShapeOf(const Structure& structure);

// Gives the structure its rules. `unpaired` is the path of a list above it whose items have no old selves, or null.
void CompileRules(const api::JsonArray& rules, const FieldPath& at, const FieldPath* unpaired, Structure& structure,
                  std::vector<std::string>& warnings);

// Adds the rules that the value breaks to `causes`, which holds what CheckConstraints found. Where the write leaves a
// value as it was, a broken rule that ignores oldSelf is only a warning.
void CheckRules(const Described& value, std::vector<Cause>& causes, std::vector<std::string>& warnings);

}  // namespace skiff::apiserver
