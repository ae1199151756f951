#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {

// Labelled values in nested sections, aligned as `kubectl describe` does it. Control characters are escaped.
class Description {
 public:
  // What is added while this lives is indented under a heading.
  class Section {
   public:
    Section(Description& description, std::string_view heading);
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    ~Section() { --description_.depth_; }

   private:
    Description& description_;
  };

  // Empty is "<none>". Further lines of the value go below its first.
  void Add(std::string_view label, std::string_view value);
  // The value at a path, if there is one. An object or list is laid out as a section.
  void AddAt(std::string_view label, const api::Json& root, std::string_view path);
  void AddJson(std::string_view label, const api::Json& value);
  // An object's members as KEY=VALUE, one to a line.
  void AddPairs(std::string_view label, const api::Json& root, std::string_view path, std::string_view separator = "=");
  // The first row is the headings. With no other, the value is "<none>".
  void AddTable(std::string_view label, std::vector<std::vector<std::string>> rows);

  std::string Text() const;

 private:
  struct Line {
    size_t depth;
    std::string label;
    std::string value;
  };

  std::vector<Line> lines_;
  size_t depth_ = 0;
};

// "lastTransitionTime" is "Last Transition Time".
std::string LabelForKey(std::string_view key);
// The value at a path as one cell; or the fallback.
std::string ValueAt(const api::Json& root, std::string_view path, std::string_view fallback = "");
// The same as JSON; or null.
const api::Json& PartAt(const api::Json& root, std::string_view path);
// One line for each element of a list.
std::string LinesFor(const api::Json& root, std::string_view path,
                     const std::function<std::string(const api::Json&)>& format);

void DescribeConditions(Description& description, const api::Json& object);
void DescribeSelector(Description& description, const api::Json& object);
void DescribePodTemplate(Description& description, const api::Json& pod_template);
// What an object says of itself, between its metadata and its events.
void DescribeBody(Description& description, const api::Resource& resource, const api::Json& object);
// The same for a kind that makes pods. False for any other.
bool DescribeWorkload(Description& description, const api::Resource& resource, const api::Json& object);
// What other objects say of it, such as a node's pods.
Result<> DescribeRelated(Session& session, Description& description, const Object& object);

}  // namespace skiff::lite
