#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/child_process.h"
#include "base/file.h"

namespace skiff::storage {

// A port on loopback that the system gives to nobody else, but on which a server that sets SO_REUSEADDR can listen,
// again and again.
class ReservedPort {
 public:
  ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ~ReservedPort();

  int number() const { return number_; }

 private:
  int socket_;
  int number_;
};

// Real etcd members for one test. They may still be electing a leader when this returns.
class EtcdCluster {
 public:
  explicit EtcdCluster(size_t size, std::vector<std::string> flags = {}, std::string scheme = "http");

  std::vector<std::string> urls() const;
  ChildProcess& member(size_t index) { return *members_[index].process; }
  // Kills the member if it runs, and starts it on the data that it left.
  void Restart(size_t index);

 private:
  struct Member {
    ReservedPort client_port;
    ReservedPort peer_port;
    std::unique_ptr<ChildProcess> process;
  };

  std::string PeerUrl(size_t index) const;

  const TemporaryFolder folder_ = *TemporaryFolder::Create();
  const std::vector<std::string> flags_;
  const std::string scheme_;
  std::vector<Member> members_;
};

}  // namespace skiff::storage
