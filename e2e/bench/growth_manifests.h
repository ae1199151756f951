#pragma once

#include <string>
#include <string_view>

#include "e2e/bench/trial.h"

// Paths and bodies that several growth works use. Parameters that add to an object are JSON members, each with a comma
// before it.
namespace skiff::bench {

// Such as "pods/web", in the namespace "default".
std::string Core(std::string_view rest);
std::string Grouped(std::string_view api_version, std::string_view rest);

inline constexpr char kNamespacesPath[] = "/api/v1/namespaces";
inline constexpr char kNodesPath[] = "/api/v1/nodes";
inline constexpr char kDefinitionsPath[] = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
inline constexpr char kWidgetsPath[] = "/apis/example.com/v1/widgets";
inline constexpr char kAnySchema[] = R"({"type":"object","x-kubernetes-preserve-unknown-fields":true})";

std::string Named(std::string_view name, std::string_view more_metadata = "", std::string_view more = "");
std::string Widget(std::string_view name, std::string_view more_metadata = "", std::string_view more = "");
// Of widgets, or with the suffix "#" of widget#s. `spec` is the schema of their spec.
std::string WidgetDefinition(std::string_view spec = kAnySchema, std::string_view suffix = "");

// The item's text for each of so many numbers, with commas between.
std::string Items(size_t count, std::string_view item);

}  // namespace skiff::bench
