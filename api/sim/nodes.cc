#include "api/sim/nodes.h"

#include <algorithm>
#include <string_view>

#include "api/object.h"
#include "api/sim/simulation.h"

namespace skiff::api {
namespace {

constexpr char kNodeFaultAnnotation[] = "sim.skiff/fault";

// Empty if there is nothing wrong with it.
std::string_view NodeAnnotationMistake(const meta::v1::ObjectMeta& node, std::string_view key, std::string_view value) {
  if (key == kSimulatedNodeAnnotation) return value == "true" || value == "false" ? "" : "must be true or false";
  if (key != kNodeFaultAnnotation) return "is neither node nor fault";
  if (!value.empty() && value != "down") return "must be down";
  return IsSimulatedNode(node) ? "" : "is for simulated nodes";
}

}  // namespace

bool IsSimulatedNode(const meta::v1::ObjectMeta& node) {
  return ValueOf(node.annotations(), kSimulatedNodeAnnotation) == "true";
}

bool IsNodeDown(const meta::v1::ObjectMeta& node) {
  return IsSimulatedNode(node) && ValueOf(node.annotations(), kNodeFaultAnnotation) == "down";
}

std::vector<std::string> NodeAnnotationMistakes(const meta::v1::ObjectMeta& node) {
  std::vector<std::string> mistakes;
  for (const auto& [key, value] : node.annotations()) {
    const std::string_view mistake = key.starts_with(kSimulationPrefix) ? NodeAnnotationMistake(node, key, value) : "";
    if (!mistake.empty()) mistakes.push_back(fmt::format("{} has no effect: it {}", key, mistake));
  }
  std::ranges::sort(mistakes);
  return mistakes;
}

}  // namespace skiff::api
