#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "controllers/runner/object.h"

namespace skiff::controllers {

// Made-up addresses in a /16, one for each object. The objects are the record of which are taken.
class AddressPool {
 public:
  // Such as "198.18".
  explicit AddressPool(std::string prefix) : prefix_(std::move(prefix)) {}

  // The object's address, which stays its own until it is released. Once all are taken, they are shared.
  const std::string& Allocate(const Key& holder);
  // Notes the address that an object shows.
  void Occupy(const Key& holder, std::string_view address);
  void Release(const Key& holder);

 private:
  const std::string prefix_;
  std::map<Key, std::string> addresses_;
  std::multiset<std::string> taken_;
  size_t next_ = 0;
};

}  // namespace skiff::controllers
