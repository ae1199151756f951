#pragma once

#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>
#include <string_view>

#include "api/text/yaml.h"

namespace skiff::api {

// A value written in YAML's flow style, which needs fewer quotes than JSON.
inline Json Flow(std::string_view text) { return ParseYaml(text).value(); }

MATCHER_P2(FailsSaying, reason, words, "") {
  if (arg.ok()) return false;
  *result_listener << "fails as " << ReasonName(arg.error().reason) << ": " << arg.error().message;
  return arg.Is(reason) && arg.error().message.find(words) != std::string::npos;
}

}  // namespace skiff::api
