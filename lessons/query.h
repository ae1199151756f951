#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/json.h"
#include "client/client.h"
#include "client/controls.h"

// Questions about the cluster's real state, which a lesson's goals and variables are made of.
namespace skiff::lessons {

class Workbench;

// Whether a value fits a pattern. A null `value` is one that is absent.
//
//   a map          each of its fields fits              a list      each of its items fits some item
//   null           the value is absent                  "~text"     the value is text that contains this
//   ">= 3", "< 2"  the value is such a number           otherwise   the value is equal
//
// The API leaves out most zeros and falses, so what is absent fits those too.
bool Fits(const api::Json* value, const api::Json& pattern);

// `in` is a target such as "pods" or "deployment/web", or "writes", "controllers", "files" or "report".
Result<> CheckSource(std::string_view in, const std::string& path);

// The fields of its `match` that nothing in its source has, each as a Mistake.
std::vector<Error> UnknownFieldsOfQuery(const api::Json& query, const std::string& path);

struct Scope {
  client::Client& client;
  client::Controls& controls;
  std::string namespace_name;
  int64_t since = 0;  // "writes" are those after this revision.
  const Workbench* workbench = nullptr;
};

// What lies `in` the query's source and fits its `match`.
Result<api::JsonArray> Select(const Scope& scope, const api::Json& query);

// Whether the number selected fits the goal's `count`, which by default is at least one.
Result<bool> IsMet(const Scope& scope, const api::Json& goal);

}  // namespace skiff::lessons
