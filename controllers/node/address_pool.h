#pragma once

#include <absl/container/btree_set.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Made-up IPv4 addresses.
namespace skiff::controllers {

// A network of 24 bits or fewer, without the addresses that end in 0 or 255.
struct AddressRange {
  std::array<uint8_t, 3> network;
  int prefix_length;

  size_t size() const;
  // Goes round at the end.
  std::string At(size_t index) const;
  // Nothing for text that is no address of the range.
  std::optional<uint32_t> IndexOf(std::string_view text) const;
};

inline constexpr AddressRange kPodAddresses{{10, 128, 0}, 9};
// These are set aside for benchmarks, so no real host has one.
inline constexpr AddressRange kNumberedNodeAddresses{{198, 18, 0}, 17};
inline constexpr AddressRange kAddedNodeAddresses{{198, 18, 128}, 17};
inline constexpr AddressRange kLoadBalancerAddresses{{198, 19, 0}, 16};

// The objects are the record of which addresses are taken. The pool goes round its range, so one that is still being
// written is not given twice.
class AddressPool {
 public:
  explicit AddressPool(AddressRange range) : range_(range) {}

  // Must be shown each change of an object's address. Empty stands for none.
  void Notice(std::string_view before, std::string_view after);
  // Once all are taken, they are shared.
  std::string Next();

 private:
  const AddressRange range_;
  absl::btree_multiset<uint32_t> taken_;  // By their indexes in the range.
  size_t next_ = 0;
};

}  // namespace skiff::controllers
