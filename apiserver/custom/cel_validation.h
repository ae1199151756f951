#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/custom/rule_estimates.h"
#include "apiserver/custom/walk.h"

// x-kubernetes-validations.
namespace skiff::apiserver {

// What all the rules may cost together, for one write.
inline constexpr int64_t kRuleBudget = 10'000'000;

// What the lists and maps around a value mean for its rules.
struct RuleSetting {
  // The outermost list whose items cannot be paired with their old selves, if any.
  const FieldPath* unpaired = nullptr;
  // How often the value can occur in one object. Nothing if only the size of a request bounds that.
  std::optional<double> occurrences = 1;
  // What the rules' estimated costs are added to, if anything.
  EstimatedTotal* total = nullptr;

  // The setting of the items or entries of a collection with these bounds.
  RuleSetting Within(const StructuralSchema::Span& count) const;
};

// Gives the structure its shape and its rules. Those below it must have their shapes already. A rule that is
// reported is kept if it can be run, for the sake of a definition that is stored with it.
void CompileRules(const api::JsonArray& rules, const FieldPath& at, const RuleSetting& setting,
                  StructuralSchema& structure, std::vector<std::string>& warnings);

// Adds the text of each rule and message expression in the schema, by the field that a cause would name.
using ExpressionsByField = std::map<std::string, std::string>;
void ListExpressions(const api::Json& schema, const FieldPath& at, ExpressionsByField& expressions);

// Adds the rules that the value breaks to `causes`, which holds what CheckConstraints found. Where the write leaves a
// value as it was, a broken rule that ignores oldSelf is only a warning.
void CheckRules(const SchemaValue& value, std::vector<Cause>& causes, std::vector<std::string>& warnings);

}  // namespace skiff::apiserver
