#include "apiserver/custom/rule_estimates.h"

#include <algorithm>

namespace skiff::apiserver {
namespace {

constexpr double kMaxEstimateOfExpression = 10'000'000;
constexpr double kMaxEstimateOfSchema = 100'000'000;

std::string EstimateExceeded(std::string_view what, double factor) {
  const std::string shown = factor > 100 ? "more than 100" : fmt::format("{:.{}f}", factor, factor < 1.5 ? 6 : 1);
  return fmt::format(
      "{} exceeds budget by factor of {}x (try simplifying the rule, or adding maxItems, maxProperties, and maxLength "
      "where arrays, maps, and strings are declared)",
      what, shown);
}

}  // namespace

void CheckEstimatedCost(double cost, std::string_view part, const FieldPath& rule) {
  if (cost <= kMaxEstimateOfExpression) return;
  rule(part).Forbidden(EstimateExceeded(fmt::format("estimated {} cost", part), cost / kMaxEstimateOfExpression));
}

void EstimatedTotal::Add(double cost, const FieldPath& expression) {
  constexpr size_t kMaxNamed = 4;
  total_ += cost;
  if (cost < kMaxEstimateOfSchema / 100) return;
  const auto cheaper = std::ranges::find_if(dearest_, [&](const auto& other) { return other.first < cost; });
  dearest_.emplace(cheaper, cost, expression.Text());
  if (dearest_.size() > kMaxNamed) dearest_.pop_back();
}

void EstimatedTotal::Check(const FieldPath& schema) const {
  if (total_ <= kMaxEstimateOfSchema) return;
  for (const auto& [cost, field] : dearest_) {
    schema.Add(ForbiddenCause(
        field, "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema"));
  }
  schema.Forbidden(EstimateExceeded("x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema",
                                    total_ / kMaxEstimateOfSchema));
}

bool IsAboutEstimatedTotal(const Cause& cause) {
  return cause.message.starts_with("Forbidden") && cause.message.find("rule cost total") != std::string::npos;
}

}  // namespace skiff::apiserver
