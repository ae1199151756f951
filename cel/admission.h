#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cel/program.h"

// The CEL of admission: webhooks' match conditions, and all that a policy has.
namespace skiff::cel {

// What all the match conditions of a webhook or a policy may cost on one request.
inline constexpr int64_t kMatchConditionsBudget = 2'500'000;
inline constexpr std::string_view kAdmissionOutOfBudget =
    "validation failed due to running out of cost budget, no further validation rules will be run";

// An expression that is stored already is run if it can be, even if it would now be refused.
enum class Compiling { kToStore, kToRun };

class AdmissionCompiler {
 public:
  // Without shapes, `object`, `oldObject` and `params` are dyn.
  AdmissionCompiler(Compiling purpose, bool has_params, ShapePtr object = nullptr, ShapePtr params = nullptr);

  // `results` are the kinds that it may give; none for any. `withheld` is a variable that it may not use.
  Result<Program> Compile(std::string_view source, std::initializer_list<Kind> results,
                          std::string_view withheld = "") const;
  Result<Program> CompileMatchCondition(std::string_view source) const {
    return Compile(source, {Kind::kBool}, "variables");
  }
  // Makes it a field of `variables` for the expressions that follow.
  void Declare(const std::string& name, const Result<Program>& expression);

 private:
  const Compiling purpose_;
  const bool has_params_;
  const ShapePtr object_;
  const ShapePtr params_;
  const std::shared_ptr<Shape> variables_;
};

// What such a program is evaluated on. `request` is an AdmissionRequest, with its objects.
std::vector<Value> AdmissionVariables(const boost::json::value& request, const boost::json::value& namespace_object,
                                      const boost::json::value& params, Value authorizer);

}  // namespace skiff::cel
