#pragma once

#include <optional>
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

 private:
  enum class Operator { kEquals, kDoubleEquals, kNotEquals, kIn, kNotIn, kExists, kAbsent, kGreater, kLess };

  struct Requirement {
    std::string key;
    Operator op = Operator::kExists;
    std::vector<std::string> values;

    bool Accepts(std::optional<std::string_view> value) const;
    std::string Text() const;
  };
  class Parser;

  Result<> Add(Requirement requirement);

  std::vector<Requirement> requirements_;  // Sorted by key.
};

class FieldSelector {
 public:
  // Refuses a field that the resource cannot be selected by.
  static Result<FieldSelector> Parse(const Resource& resource, std::string_view text);

  bool empty() const;
  bool Matches(std::string_view object) const;
  // The name that it demands, or empty.
  std::string_view ExactName() const;

 private:
  // The way to a field: through messages, or else through the JSON of an unstructured object.
  using Route = std::vector<const google::protobuf::FieldDescriptor*>;

  struct Term {
    std::string field;
    std::string value;
    bool negated = false;
    std::vector<Route> routes;  // The first that leads to a value counts.
  };

  std::vector<Term> terms_;
};

}  // namespace skiff::api
