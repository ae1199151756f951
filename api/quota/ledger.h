#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "api/quota/evaluator.h"

namespace skiff::api {

// The sum of many objects' charges, kept up to date at the cost of one object for each change.
class QuotaLedger {
 public:
  // Replaces the charge of the object that the key stands for; an empty one removes it. Whether it differs.
  bool Record(const std::string& key, QuotaCharge charge);

  ResourceList Used(Time now) const;
  // When Used will next change by itself.
  std::optional<Time> NextLapse(Time now) const;

 private:
  std::map<std::string, QuotaCharge, std::less<>> charges_;
  std::set<std::pair<Time, std::string>> lapses_;
  ResourceList total_;
};

}  // namespace skiff::api
