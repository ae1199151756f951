#pragma once

#include <string>

#include "api/json.h"
#include "api/schema.h"
#include "base/random.h"

// Values for property tests. They are drawn from few choices, so that two of them often share keys and elements.
namespace skiff::api {

Json RandomJson(Random& random, int depth = 3);
// A value that fits the schema, and in which no list repeats a key.
Json RandomValueOf(const Schema& schema, Random& random);
// The same for a whole object named "a", with apiVersion and kind.
Json RandomObjectOf(const Type& type, Random& random);
// The text with a few bytes changed, dropped or repeated.
std::string Damaged(std::string text, Random& random);

}  // namespace skiff::api
