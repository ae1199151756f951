#include "apiserver/validation/limit_range.h"

#include <cmath>

#include "api/quantity.h"
#include "api/quota/evaluator.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// One of the maps of a LimitRangeItem.
struct LimitField {
  std::string_view name;
  const api::QuantityMap& amounts;
};

void ValidateLimitedNames(std::string_view type, const LimitField& field, const FieldPath& item) {
  const FieldPath at = item(field.name);
  for (const auto& [name, amount] : field.amounts) {
    if (!at.Key(name).Satisfies(name, api::CheckQualifiedName)) continue;
    if (type == "Pod" || type == "Container") {
      ValidateContainerResourceName(name, at.Key(name));
    } else if (!Contains(name, '/') && name != "storage" && api::CollectionChargedFor(name).empty()) {
      at.Key(name).Invalid(name, "must be a standard resource type or fully qualified");
    }
  }
}

// Reports, at `blamed`, each resource of which `low` has more than `high`.
void ValidateLimitOrder(const LimitField& low, const LimitField& high, const LimitField& blamed, const FieldPath& at) {
  for (const auto& [name, amount] : low.amounts) {
    const auto bound = high.amounts.find(name);
    if (bound == high.amounts.end() || std::is_lteq(api::CompareQuantities(amount.text(), bound->second.text())))
      continue;
    at(blamed.name)
        .Key(name)
        .Invalid(blamed.amounts.at(name).text(), fmt::format("{} value {} is greater than {} value {}", low.name,
                                                             amount.text(), high.name, bound->second.text()));
  }
}

void ValidateLimitRatios(const core::v1::LimitRangeItem& item, const FieldPath& at) {
  const api::ResourceList min(item.min());
  const api::ResourceList max(item.max());
  for (const auto& [name, ratio] : api::ResourceList(item.max_limit_request_ratio())) {
    if (ratio < api::ResourceQuantity::Units(1)) at.Key(name).Invalid(ratio.Text(), "must be at least 1");
    if (min.Get(name).zero() || !max.Has(name)) continue;
    if (std::is_lt(CompareRatio(max.Get(name), min.Get(name), ratio)))
      at.Key(name).Invalid(ratio.Text(), "must be at most max divided by min");
  }
}

void ValidateLimitRangeItem(const core::v1::LimitRangeItem& item, const FieldPath& at) {
  const LimitField min{"min", item.min()};
  const LimitField max{"max", item.max()};
  const LimitField limit{"default", item.default_()};
  const LimitField request{"defaultRequest", item.default_request()};
  const LimitField ratio{"maxLimitRequestRatio", item.max_limit_request_ratio()};
  for (const LimitField& field : {min, max, ratio}) ValidateLimitedNames(item.type(), field, at);
  for (const LimitField& field : {limit, request}) {
    if (item.type() != "Pod") {
      ValidateLimitedNames(item.type(), field, at);
    } else if (!field.amounts.empty()) {
      at(field.name).Forbidden("may not be specified when `type` is 'Pod'");
    }
  }
  if (item.type() == "PersistentVolumeClaim" && !item.min().contains("storage") && !item.max().contains("storage"))
    at("limits").Required("either a minimum or a maximum of storage is required");

  ValidateLimitOrder(min, max, min, at);
  ValidateLimitOrder(min, request, request, at);
  ValidateLimitOrder(request, max, request, at);
  ValidateLimitOrder(request, limit, request, at);
  ValidateLimitOrder(min, limit, limit, at);
  ValidateLimitOrder(limit, max, limit, at);
  ValidateLimitRatios(item, at(ratio.name));
  for (const auto& [name, amount] : request.amounts) {
    const auto found = limit.amounts.find(name);
    if (MayOvercommit(name) || found == limit.amounts.end()) continue;
    if (std::is_neq(api::CompareQuantities(amount.text(), found->second.text())))
      at(request.name).Key(name).Invalid(amount.text(), "must equal the default, as this cannot be overcommitted");
  }
}

}  // namespace

std::partial_ordering CompareRatio(const api::ResourceQuantity& dividend, const api::ResourceQuantity& divisor,
                                   const api::ResourceQuantity& ratio) {
  // In whole thousandths, or 330m over 110m would not come to exactly 3.
  const auto thousandths = [](const api::ResourceQuantity& amount) { return std::round(amount.Approximate() * 1000); };
  return thousandths(dividend) * 1000 <=> thousandths(ratio) * thousandths(divisor);
}

void ValidateLimitRangeSpec(const core::v1::LimitRangeSpec& spec, const FieldPath& at) {
  SeenNames types;
  ForEachAt(spec.limits(), at, "limits", [&](const core::v1::LimitRangeItem& item, const FieldPath& here) {
    const std::string& type = item.type();
    const bool standard = type == "Pod" || type == "Container" || type == "PersistentVolumeClaim";
    if (here("type").Satisfies(type, api::CheckQualifiedName) && !standard && !Contains(type, '/'))
      here("type").Invalid(type, "must be Pod, Container, PersistentVolumeClaim or a name with a domain");
    types.Unique(type, here("type"));
    ValidateLimitRangeItem(item, here);
  });
}

}  // namespace skiff::apiserver
