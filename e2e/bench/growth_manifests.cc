#include "e2e/bench/growth_manifests.h"

namespace skiff::bench {

std::string Core(std::string_view rest) { return fmt::format("/api/v1/namespaces/default/{}", rest); }

std::string Grouped(std::string_view api_version, std::string_view rest) {
  return fmt::format("/apis/{}/namespaces/default/{}", api_version, rest);
}

std::string Named(std::string_view name, std::string_view more_metadata, std::string_view more) {
  return fmt::format(R"({{"metadata":{{"name":"{}"{}}}{}}})", name, more_metadata, more);
}

std::string Widget(std::string_view name, std::string_view more_metadata, std::string_view more) {
  return Named(name, more_metadata, fmt::format(R"(,"apiVersion":"example.com/v1","kind":"Widget"{})", more));
}

std::string WidgetDefinition(std::string_view spec, std::string_view suffix) {
  constexpr std::string_view kDefinition = R"({"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
"metadata":{"name":"widget@s.example.com"},"spec":{"group":"example.com","scope":"Cluster",
"names":{"plural":"widget@s","kind":"Widget@"},"versions":[{"name":"v1","served":true,"storage":true,
"schema":{"openAPIV3Schema":{"type":"object","properties":{"spec":SPEC}}}}]}})";
  return Filled(Filled(kDefinition, "@", suffix), "SPEC", spec);
}

std::string Items(size_t count, std::string_view item) {
  std::string items;
  for (size_t i = 0; i < count; ++i) items.append(i == 0 ? "" : ",").append(Numbered(item, i + 1));
  return items;
}

}  // namespace skiff::bench
