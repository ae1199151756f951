#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/json.h"
#include "skiff/clusters/cluster.h"

namespace skiff::clusters {

// Each flag, such as "--node", with its values.
using KeptFlags = std::map<std::string, std::vector<std::string>>;

// What `skiff up` writes down about a cluster once it serves.
struct Record {
  std::string created;  // In RFC 3339.
  std::string node;
  std::string address;
  std::string dashboard;
  KeptFlags flags;  // Only of a named cluster.
};

// For a folder without one, what its other files tell.
Result<Record> ReadRecord(const Cluster& cluster);
Result<> WriteRecord(const Cluster& cluster, const Record& record);

// As people read it, with a last line break.
std::string IndentedJson(const api::Json& value);

}  // namespace skiff::clusters
