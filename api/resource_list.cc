#include "api/resource_list.h"

#include <limits>

#include "api/quantity.h"

namespace skiff::api {
namespace {

bool IsWithinInt64(__int128_t value) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  return value > -kMax && value < kMax;
}

}  // namespace

ResourceQuantity::ResourceQuantity(std::string_view text)
    : thousandths_(MilliValue(text).value_or(0)), binary_(text.ends_with('i')) {
  if (!IsWithinInt64(thousandths_)) thousandths_ = __int128_t{WholeValue(text).value_or(0)} * 1000;
}

ResourceQuantity ResourceQuantity::Units(int64_t units) {
  ResourceQuantity quantity;
  quantity.thousandths_ = __int128_t{units} * 1000;
  return quantity;
}

std::string ResourceQuantity::Text() const {
  const __int128_t units = thousandths_ / 1000;
  if (binary_ && thousandths_ % 1000 == 0 && IsWithinInt64(units)) return BinaryQuantity(static_cast<int64_t>(units));
  return *CanonicalQuantity(fmt::format("{}m", thousandths_));
}

ResourceQuantity& ResourceQuantity::operator+=(const ResourceQuantity& other) {
  if (zero()) binary_ = other.binary_;
  thousandths_ += other.thousandths_;
  return *this;
}

ResourceQuantity& ResourceQuantity::operator-=(const ResourceQuantity& other) {
  if (zero()) binary_ = other.binary_;
  thousandths_ -= other.thousandths_;
  return *this;
}

ResourceList::ResourceList(const QuantityMap& quantities) {
  for (const auto& [name, quantity] : quantities) amounts_.emplace(name, ResourceQuantity(quantity.text()));
}

QuantityMap ResourceList::ToMap() const {
  QuantityMap quantities;
  for (const auto& [name, amount] : amounts_) quantities[name].set_text(amount.Text());
  return quantities;
}

ResourceQuantity ResourceList::Get(std::string_view name) const {
  const auto found = amounts_.find(name);
  return found == amounts_.end() ? ResourceQuantity() : found->second;
}

ResourceQuantity& ResourceList::operator[](std::string_view name) {
  const auto found = amounts_.find(name);
  return found == amounts_.end() ? amounts_[std::string(name)] : found->second;
}

ResourceList& ResourceList::operator+=(const ResourceList& other) {
  for (const auto& [name, amount] : other) amounts_[name] += amount;
  return *this;
}

ResourceList& ResourceList::operator-=(const ResourceList& other) {
  for (const auto& [name, amount] : other) amounts_[name] -= amount;
  return *this;
}

void ResourceList::RaiseTo(const ResourceList& other) {
  for (const auto& [name, amount] : other) {
    const auto [held, added] = amounts_.try_emplace(name, amount);
    if (!added && held->second < amount) held->second = amount;
  }
}

}  // namespace skiff::api
