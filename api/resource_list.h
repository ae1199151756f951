#pragma once

#include <google/protobuf/map.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "proto/meta/v1/scalars.pb.h"

// Arithmetic on amounts of resources, such as requests, limits and quotas.
namespace skiff::api {

using QuantityMap = google::protobuf::Map<std::string, meta::v1::Quantity>;

// A quantity in thousandths, as fine as the API keeps a resource, and up to 2^63 - 1 units. Sums are exact and do not
// overflow.
class ResourceQuantity {
 public:
  ResourceQuantity() = default;
  // Text that is no quantity counts as 0.
  explicit ResourceQuantity(std::string_view text);
  static ResourceQuantity Units(int64_t units);

  bool zero() const { return thousandths_ == 0; }
  // In units, for ratios.
  double Approximate() const { return static_cast<double>(thousandths_) / 1000; }
  // Canonical. A sum has binary suffixes if its first term other than 0 had one.
  std::string Text() const;

  ResourceQuantity& operator+=(const ResourceQuantity& other);
  ResourceQuantity& operator-=(const ResourceQuantity& other);
  friend ResourceQuantity operator+(ResourceQuantity a, const ResourceQuantity& b) { return a += b; }
  friend ResourceQuantity operator-(ResourceQuantity a, const ResourceQuantity& b) { return a -= b; }

  bool operator==(const ResourceQuantity& other) const { return thousandths_ == other.thousandths_; }
  std::strong_ordering operator<=>(const ResourceQuantity& other) const { return thousandths_ <=> other.thousandths_; }

 private:
  __int128_t thousandths_ = 0;
  bool binary_ = false;
};

// Amounts by the name of the resource, in order. A name once listed stays so, even at 0.
class ResourceList {
 public:
  using Amounts = std::map<std::string, ResourceQuantity, std::less<>>;

  ResourceList() = default;
  explicit ResourceList(const QuantityMap& quantities);
  QuantityMap ToMap() const;

  bool empty() const { return amounts_.empty(); }
  Amounts::const_iterator begin() const { return amounts_.begin(); }
  Amounts::const_iterator end() const { return amounts_.end(); }

  bool Has(std::string_view name) const { return amounts_.contains(name); }
  // 0 if it is not listed.
  ResourceQuantity Get(std::string_view name) const;
  // Lists the name, if need be.
  ResourceQuantity& operator[](std::string_view name);

  ResourceList& operator+=(const ResourceList& other);
  ResourceList& operator-=(const ResourceList& other);
  // Takes the greater of each amount.
  void RaiseTo(const ResourceList& other);

  bool operator==(const ResourceList&) const = default;

 private:
  Amounts amounts_;
};

}  // namespace skiff::api
