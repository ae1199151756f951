#pragma once

#include <functional>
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
  // For indexes. Whatever matches has a term of each of these lists: "KEY=VALUE" for a label, or "KEY" for its key.
  std::vector<std::vector<std::string>> RequiredTerms() const;

 private:
  enum class Operator { kEquals, kDoubleEquals, kNotEquals, kIn, kNotIn, kExists, kAbsent, kGreater, kLess };

  struct Requirement {
    std::string key;
    Operator op = Operator::kExists;
    std::vector<std::string> values;  // Sorted.

    bool Accepts(std::optional<std::string_view> value) const;
    std::string Text() const;
  };
  class Parser;

  Result<> Add(Requirement requirement);
  void Sort();

  std::vector<Requirement> requirements_;  // Sorted by key.
};

// The terms that labels have, in the sense of RequiredTerms.
enum class TermsOf { kLabels, kKeys, kBoth };
std::vector<std::string> LabelTerms(const MetaView& object, TermsOf which = TermsOf::kBoth);
std::vector<std::string> LabelTerms(const StringMap& labels);

class FieldSelector {
 public:
  // Refuses a field that the resource cannot be selected by.
  static Result<FieldSelector> Parse(const Resource& resource, std::string_view text);

  bool empty() const;
  bool Matches(std::string_view object) const;
  // The name that it demands, or empty.
  std::string_view ExactName() const;

  // For indexes: a field that must have a value, and how to read it from an object.
  struct Equality {
    std::string field;
    std::string value;
    std::function<std::string(std::string_view object)> read;
  };
  std::vector<Equality> Equalities() const;

 private:
  // The way to a field: through messages, or else through the JSON of an unstructured object.
  using Route = std::vector<const google::protobuf::FieldDescriptor*>;

  struct Term {
    std::string field;
    std::string value;
    bool negated = false;
    std::vector<Route> routes;  // The first that leads to a value counts.

    std::string ValueIn(std::string_view object) const;
  };

  std::vector<Term> terms_;
};

}  // namespace skiff::api
