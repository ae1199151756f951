#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/type.h"
#include "base/bytes.h"
#include "base/clock.h"

// What one run of a controller and its workload leaves behind. Everything in this folder is a pure function of that.
namespace skiff::explore {

struct ObjectKey {
  std::string resource;  // Qualified, such as "deployments.apps".
  std::string namespace_name;
  std::string name;

  // "configmaps/default/web", or "nodes/node-1".
  std::string Text() const {
    return resource + (namespace_name.empty() ? "" : "/" + namespace_name) + (name.empty() ? "" : "/" + name);
  }
  auto operator<=>(const ObjectKey&) const = default;
};

struct Object {
  api::Type type;
  Bytes bytes;                // Null where there is no object.
  bool confidential = false;  // A Secret.
};

enum class Author { kController, kWorkload, kCluster };

// One write that was stored. Times count from the start of the run.
struct Change {
  Author author = Author::kCluster;
  std::string verb;
  std::string subresource;
  ObjectKey key;
  Object before;
  Object after;
  int64_t revision = 0;
  Duration time{};
  bool cosmetic = false;  // It altered only what is always masked, as a heartbeat does.
  bool sent = false;      // To a watch of the controller's.
};

struct LongestFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

// Words that are particular to one run, and what stands for them: "web-x7k2p" is "web-*".
using Aliases = std::map<std::string, std::string, LongestFirst>;

// Events and Leases have no part in it.
struct Recording {
  std::vector<Change> changes;          // Since the setup ended.
  std::map<ObjectKey, Object> objects;  // At the end.
  Aliases aliases;                      // For the names and addresses that the server chose.

  std::map<ObjectKey, Duration> last_attempts;  // When the controller last tried to write each object.
  int idle_writes = 0;                          // How many of its writes stored nothing.
  std::set<std::string> watches;                // Those that it had open both before the workload and at the end.
  std::set<std::string> listed_at_any_age;      // The resources that it listed at resourceVersion=0.

  Duration workload_began{};
  Duration workload_ended{};
  Duration ended{};
  std::optional<Duration> last_quiet;  // When the controller was last seen quiet.
  std::vector<Duration> exits;         // When it exited by itself.
  std::optional<int> workload_status;  // Nothing if it did not end.
  std::string workload_output;         // The last of it.
  std::string controller_output;

  bool struck = false;               // Whether the plan's moment came.
  bool workload_was_misled = false;  // It ended while events were held, or before the controller had caught up.

  // When the cluster last changed in a way that is not masked.
  Duration LastChange() const {
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      if (!change->cosmetic) return change->time;
    }
    return {};
  }
};

}  // namespace skiff::explore
