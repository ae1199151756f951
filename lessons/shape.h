#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "api/resource.h"

// Reading what a teacher wrote. Every mistake names the field that it is in.
namespace skiff::lessons {

enum class Form { kText, kCount, kFlag, kMap, kList, kAny };

struct Field {
  std::string_view name;
  Form form = Form::kText;
  bool required = false;
};

// kBadRequest, with the path as its one cause.
Error Mistake(const std::string& path, std::string_view problem);

// "steps[0]" and "title" make "steps[0].title".
std::string Below(const std::string& path, std::string_view name);

// Refuses anything but a map with these fields.
Result<> CheckShape(const api::Json& value, const std::string& path, const std::vector<Field>& fields);

// Whether text has a ${name}, so that its value is known only as the lesson runs.
bool HasVariable(std::string_view text);

// Each field of an object, a patch or a pattern that the type does not have, as a Mistake.
std::vector<Error> UnknownFields(const api::Type& type, const api::Json& value, const std::string& path);

// The path in a warning such as `unknown field "spec.colour"`.
std::string FieldOfWarning(std::string_view warning);

// A built-in resource as kubectl spells it, with or without an object's name: "pods", "deployment/web", "rs/web-1".
struct Target {
  const api::Resource* resource = nullptr;
  std::string name;
};

Result<Target> ParseTarget(std::string_view text, const std::string& path = "");
// The same for reading, where it may also lie outside any namespace, as a node does.
Result<Target> ParseSource(std::string_view text, const std::string& path = "");

}  // namespace skiff::lessons
