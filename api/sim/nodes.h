#pragma once

#include <string>
#include <vector>

#include "proto/meta/v1/meta.pb.h"

// What a Node's sim.skiff/ annotations say.
namespace skiff::api {

inline constexpr char kSimulatedNodeAnnotation[] = "sim.skiff/node";

bool IsSimulatedNode(const meta::v1::ObjectMeta& node);
// Simulated, and told to stop reporting and running pods.
bool IsNodeDown(const meta::v1::ObjectMeta& node);

// One line for each annotation that has no effect. Sorted.
std::vector<std::string> NodeAnnotationMistakes(const meta::v1::ObjectMeta& node);

}  // namespace skiff::api
