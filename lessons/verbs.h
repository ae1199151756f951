#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lessons/action.h"
#include "lessons/shape.h"

namespace skiff::lessons {

// An action as its verb reads it.
struct Order {
  const api::Json& action;
  std::string subject;  // The verb's value, where that is text.
  Target target;        // What the subject names, where it names a resource.
  std::string namespace_name;

  std::string Text(std::string_view field) const { return std::string(api::TextAt(action, field)); }
};

struct Verb {
  enum class Subject { kWord, kResource, kObject, kWorkload, kManifest, kDeployment = kWorkload };

  std::string_view name;
  Subject subject;
  std::vector<Field> fields;
  std::string (*command)(const Order&);
  // Adds to the outcome what the command would print.
  Result<> (*perform)(const Order&, Stage&, Outcome&);
  // For the values that have the right form and still could never work. May be null.
  Result<> (*check)(const api::Json& action, const std::string& path) = nullptr;
};

const std::vector<Verb>& Verbs();

}  // namespace skiff::lessons
