#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/names.h"
#include "api/object.h"
#include "apiserver/registry/strategy.h"
#include "base/error.h"

namespace skiff::apiserver {

// Causes in Kubernetes' forms. `value` is JSON, as Quoted gives it, or empty for a value too large to show.
std::string Quoted(std::string_view text);
Cause InvalidCause(std::string field, std::string_view value, std::string_view detail);
Cause TypeInvalidCause(std::string field, std::string_view value, std::string_view detail);
Cause RequiredCause(std::string field, std::string_view detail = "");
Cause ForbiddenCause(std::string field, std::string_view detail);
Cause DuplicateCause(std::string field, std::string_view value);
// `supported` is the list as it is shown: "a", "b".
Cause NotSupportedCause(std::string field, std::string_view value, std::string_view supported);
Cause TooLongCause(std::string field, size_t most_bytes);
Cause TooManyCause(std::string field, size_t count, size_t most);

// A place in an object, and the list that its mistakes go to. It costs nothing until there is one: a path only points
// at its parent and its name, which must outlive it. So keep in a variable only a path one step from another variable.
class FieldPath {
 public:
  explicit FieldPath(std::vector<Cause>& causes) : causes_(&causes) {}

  // The name may have dots in it: at("spec.template").
  FieldPath operator()(std::string_view name) const { return {this, name, kNoIndex}; }
  // An element of a list: at("ports", 0) is "ports[0]".
  FieldPath operator()(std::string_view name, int index) const { return {this, name, index}; }
  // A member of the map that this is: "data[key]".
  FieldPath Key(std::string_view key) const { return {this, key, kMapKey}; }

  // The path of the object itself.
  FieldPath Root() const { return FieldPath(*causes_); }

  std::string Text() const;
  // How many the whole object has so far.
  size_t mistakes() const { return causes_->size(); }

  void Add(Cause cause) const { causes_->push_back(std::move(cause)); }
  void Invalid(std::string_view value, std::string_view detail) const;
  void Invalid(int64_t value, std::string_view detail) const;
  void Invalid(std::string_view detail) const;
  void Required(std::string_view detail = "") const;
  void Forbidden(std::string_view detail) const;
  void Duplicate(std::string_view value) const;
  void NotFound(std::string_view value) const;
  void TooLong(size_t most_bytes) const;

  // These report a value that breaks their rule, and return whether it kept it.
  bool Present(std::string_view value) const;
  bool Satisfies(std::string_view value, api::NameCheck check) const;
  bool PresentAnd(std::string_view value, api::NameCheck check) const {
    return Present(value) && Satisfies(value, check);
  }
  bool EmptyOr(std::string_view value, api::NameCheck check) const { return value.empty() || Satisfies(value, check); }
  bool OneOf(std::string_view value, std::initializer_list<std::string_view> supported) const;
  bool AtLeast(int64_t value, int64_t least) const;
  bool Between(int64_t value, int64_t least, int64_t most) const;
  bool Port(int64_t value) const { return Between(value, 1, UINT16_MAX); }
  bool AtMostItems(int count, int most) const;
  bool Immutable(bool unchanged) const;

 private:
  static constexpr int kNoIndex = -1;
  static constexpr int kMapKey = -2;

  FieldPath(const FieldPath* parent, std::string_view name, int index)
      : causes_(parent->causes_), parent_(parent), name_(name), index_(index) {}

  std::vector<Cause>* causes_;
  const FieldPath* parent_ = nullptr;
  std::string_view name_;
  int index_ = kNoIndex;
};

// Calls visit(element, its path) for each element of the list called `name`.
template <typename List, typename Visit>
void ForEachAt(const List& list, const FieldPath& parent, std::string_view name, Visit visit) {
  for (int i = 0; i < list.size(); ++i) visit(list[i], parent(name, i));
}

// Finds repeats among borrowed names, without allocating for the few that most lists have.
class SeenNames {
 public:
  bool Has(std::string_view name) const;
  // False if it was there already.
  bool Insert(std::string_view name);
  // Reports a repeat.
  void Unique(std::string_view name, const FieldPath& at);

 private:
  std::array<std::string_view, 8> first_;
  size_t count_ = 0;
  std::set<std::string_view> rest_;
};

// Each field is a name, and whether it is set.
void ForbidSetFields(std::initializer_list<std::pair<std::string_view, bool>> fields, std::string_view why,
                     const FieldPath& at);

void ValidateLabels(const api::StringMap& labels, const FieldPath& at);
void ValidateAnnotations(const api::StringMap& annotations, const FieldPath& at);
void ValidateLabelSelector(const meta::v1::LabelSelector& selector, const FieldPath& at);
void ValidateConditions(const google::protobuf::RepeatedPtrField<meta::v1::Condition>& conditions,
                        const FieldPath& status);

// The metadata of the change's object. `root` is the path of the object itself.
void ValidateMetadata(const Change& change, api::NameCheck name_check, const FieldPath& root);

// Most built-in kinds refuse a finalizer without a domain, but for Kubernetes' own.
std::string_view CheckFinalizerDomain(std::string_view finalizer);

// "example.com/queue".
std::string_view CheckDomainPrefixedPath(std::string_view text);

// Whether two messages of one type mean the same.
bool SameMessage(const api::Message& a, const api::Message& b);
bool SameStrings(const api::StringMap& a, const api::StringMap& b);

}  // namespace skiff::apiserver
