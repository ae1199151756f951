#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/object.h"
#include "api/resource.h"
#include "base/result.h"

namespace skiff::api {

// An empty selector matches everything. Errors are kBadRequest.
class LabelSelector {
 public:
  static Result<LabelSelector> Parse(std::string_view text);
  static Result<LabelSelector> From(const meta::v1::LabelSelector& selector);
  static LabelSelector Equalities(const StringMap& labels);

  bool empty() const;
  bool Matches(const StringMap& labels) const;
  bool Matches(const MetaView& object) const;
  // As Kubernetes prints it, sorted by key.
  std::string Text() const;
};

class FieldSelector {
 public:
  // Refuses a field that the resource cannot be selected by.
  static Result<FieldSelector> Parse(const Resource& resource, std::string_view text);

  bool empty() const;
  bool Matches(std::string_view object) const;
  // The name that it demands, or empty.
  std::string_view ExactName() const;
};

}  // namespace skiff::api
