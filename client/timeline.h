#pragma once

#include <string>
#include <string_view>

#include "proto/control.pb.h"

// The history of writes, for people to read.
namespace skiff::client {

// Starts the reason for writing an Event that tells of a controller's failed write. A timeline shows those always.
inline constexpr std::string_view kFailedWritePrefix = "a write failed: ";

// The writes to each object that has had this kind and name, and to all that those own, however indirectly.
// Events about them count as owned.
v1::History Lineage(const v1::History& history, std::string_view kind, std::string_view name);

struct TimelineOptions {
  bool verbose = false;  // Adds Events, each write's resourceVersion, and every changed field in full.
  bool namespaces = false;
  bool color = false;
};

// One line for each write, with its reason, and below it the fields that it changed:
//
//   12:00:00  admin (kubectl)  patch deployment/web
//                                spec.template.spec.containers[app].image: "app:1" → "app:2"
std::string FormatTimeline(const v1::History& history, const TimelineOptions& options = {});

}  // namespace skiff::client
