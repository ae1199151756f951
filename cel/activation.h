#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cel/value.h"

namespace skiff::cel {

// What an expression asks of `authorizer`: a verb on a path, or else on a resource.
struct AccessCheck {
  std::string verb;
  std::string path;
  std::string group;
  std::string resource;
  std::string subresource;
  std::string namespace_name;
  std::string name;
  // Whom it is about, unless that is whoever made the request.
  std::string service_account_namespace;
  std::string service_account_name;
};

struct AccessDecision {
  bool allowed = false;
  std::string reason;
  std::string error;  // Empty unless there was no answer.
};

// What an evaluation asks of its caller as it goes.
class Activation {
 public:
  virtual ~Activation() = default;

  // A field of a value of the kind kVariables.
  virtual std::optional<Value> FindVariable(std::string_view /*name*/) { return std::nullopt; }
  virtual AccessDecision Authorize(const AccessCheck& check) = 0;
};

// The variable `authorizer`. `request` is what its field requestResource stands for.
ShapePtr AuthorizerShape();
Value AuthorizerValue(const AccessCheck& request);

}  // namespace skiff::cel
