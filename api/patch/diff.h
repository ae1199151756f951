#pragma once

#include <string>
#include <vector>

#include "api/json.h"

namespace skiff::api {

// Values are JSON text, and empty where the field is absent.
struct FieldDiff {
  std::string path;  // Such as "spec.template.spec.containers[app].image".
  std::string before;
  std::string after;

  bool operator==(const FieldDiff&) const = default;
};

// The fields that differ, in the order of `after` and then of `before`. What one side lacks altogether is one
// difference. List elements go by their name or type where each has its own; other lists of objects go by position if
// they are equally long, and the rest are compared whole.
std::vector<FieldDiff> DiffFields(const Json& before, const Json& after);

}  // namespace skiff::api
