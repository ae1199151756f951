#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace skiff::api {

// A set of paths into an object, held as the very text that managedFields stores (FieldsV1), with its keys sorted:
//
//   {"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:image":{}}}}}
//
// A step is "f:" and a member's name, "k:" and a list element's keys, or "v:" and a set's element. A path is in the
// set if its node is empty or has ".". Sets are combined in one pass over their texts, and never parsed into trees.
//
// A FieldSet views text that something else owns. Any text is safe; only valid text gives meaningful answers.
class FieldSet {
 public:
  // One step, still escaped as in JSON, and what lies below it.
  struct Branch;

  FieldSet() = default;
  FieldSet(std::string_view text) : text_(text.size() > 2 ? text : kNone) {}
  FieldSet(const std::string& text) : FieldSet(std::string_view(text)) {}

  static bool IsValid(std::string_view text);

  bool empty() const { return text_.size() == 2; }
  std::string_view text() const { return text_; }

  std::string Union(FieldSet other) const;
  std::string Intersection(FieldSet other) const;
  std::string Difference(FieldSet other) const;

  // In order.
  std::vector<Branch> Branches() const;
  // As Kubernetes prints them: `.spec.containers[name="app"].image`.
  std::vector<std::string> Paths() const;

 private:
  static constexpr std::string_view kNone = "{}";

  std::string_view text_ = kNone;
};

struct FieldSet::Branch {
  std::string_view step;
  bool member = false;  // Whether the path that ends in this step is itself in the set.
  FieldSet below;       // Its text may start with a ".", which is passed over.
};

// A step as it is written in a set: `kind`, a colon, and the name escaped.
std::string FieldStep(char kind, std::string_view name);
// What follows the colon, unescaped.
std::string FieldStepName(std::string_view step);
// The order of steps in a set, which is that of their unescaped bytes.
int CompareFieldSteps(std::string_view a, std::string_view b);
// `.image`, `[name="app"]` or `[="value"]`.
std::string DescribeFieldStep(std::string_view step);

// Writes a set, given its steps in order. Nodes that end up holding no path leave no trace.
class FieldSetWriter {
 public:
  struct Entered {
    size_t start;
    size_t body;
    bool member;
  };

  Entered Enter(std::string_view step, bool member);
  void Leave(Entered entered);
  void Add(std::string_view step) { Leave(Enter(step, true)); }
  void Add(const FieldSet::Branch& branch);

  std::string Finish();

 private:
  void Name(std::string_view step);

  std::string text_ = "{";
};

}  // namespace skiff::api
