#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "storage/backend.h"

namespace skiff::storage {

struct EtcdOptions {
  std::vector<std::string> servers;  // "http://HOST:PORT" or "https://HOST:PORT": members of one cluster.
  std::string prefix = "/skiff/";
  std::string ca_file;  // By default, the system's authorities.
  std::string cert_file;
  std::string key_file;

  // How long a call tries one member after another before it fails.
  std::chrono::milliseconds patience = std::chrono::seconds(10);
  // etcd keeps between one and two such periods of history, for all its keys. Zero leaves compaction to its operator.
  std::chrono::milliseconds compaction_period = std::chrono::minutes(5);
  // How many of etcd's revisions a starting store reads back, to resume watches that began on another.
  int64_t replay = 1000;
  // If that takes longer, it starts without them: they only spare some clients a list.
  std::chrono::milliseconds replay_time = std::chrono::seconds(2);
};

// A store that any number of processes share. A write that meets a failing member is tried again on another, and
// takes effect at most once; kTimeout means that its outcome is still unknown.
Result<std::unique_ptr<Backend>> OpenEtcd(EtcdOptions options);

}  // namespace skiff::storage
