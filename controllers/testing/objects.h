#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "api/codec.h"
#include "controllers/runner/plan.h"

// What the controllers' unit tests share.
namespace skiff::controllers {

inline constexpr Time kNoon = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1) + std::chrono::hours(12);

// Fatal if the text does not describe a T.
template <typename T>
T FromYaml(std::string_view text) {
  api::FieldWarnings warnings;
  const api::Type type{.prototype = &T::default_instance()};
  const std::string bytes = api::FromYamlText(type, text, &warnings).value();
  if (!warnings.empty()) Fatal(warnings.front());
  return api::Decode<T>(bytes);
}

template <typename T>
Object Digest(const T& message) {
  return {api::ResourceOf<T>(), Share(api::Encode(message))};
}

// Each action as "verb resource[/subresource] name", in order.
inline std::vector<std::string> Outline(const Plan& plan) {
  std::vector<std::string> lines;
  for (const std::vector<Action>& stage : plan.stages) {
    for (const Action& action : stage) {
      const client::Request& request = action.request;
      lines.push_back(fmt::format("{} {}{}{}{}{}", client::VerbName(request.verb), request.resource.name,
                                  request.subresource.empty() ? "" : "/", request.subresource,
                                  request.name.empty() ? "" : " ", request.name));
    }
  }
  return lines;
}

// What the first action of a stage writes.
template <typename T>
T Written(const Plan& plan, size_t stage = 0) {
  return api::Decode<T>(plan.stages.at(stage).at(0).request.body);
}

}  // namespace skiff::controllers
