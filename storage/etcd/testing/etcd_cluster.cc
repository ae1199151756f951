#include "storage/etcd/testing/etcd_cluster.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <utility>

namespace skiff::storage {

ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int on = 1;
  if (bind(socket_, reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    Fatal(SystemError("cannot reserve a port").message);
  }
  number_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() { close(socket_); }

EtcdCluster::EtcdCluster(size_t size, std::vector<std::string> flags, std::string scheme)
    : flags_(std::move(flags)), scheme_(std::move(scheme)), members_(size) {
  for (size_t index = 0; index < size; ++index) Restart(index);
}

std::vector<std::string> EtcdCluster::urls() const {
  std::vector<std::string> urls;
  for (const Member& member : members_)
    urls.push_back(fmt::format("{}://127.0.0.1:{}", scheme_, member.client_port.number()));
  return urls;
}

std::string EtcdCluster::PeerUrl(size_t index) const {
  return fmt::format("http://127.0.0.1:{}", members_[index].peer_port.number());
}

void EtcdCluster::Restart(size_t index) {
  std::vector<std::string> peers;
  for (size_t peer = 0; peer < members_.size(); ++peer) peers.push_back(fmt::format("m{}={}", peer, PeerUrl(peer)));
  const std::string name = fmt::format("m{}", index);
  std::vector<std::string> command = {"etcd",
                                      "--name=" + name,
                                      "--data-dir=" + (folder_.path() / name).string(),
                                      "--listen-client-urls=" + urls()[index],
                                      "--advertise-client-urls=" + urls()[index],
                                      "--listen-peer-urls=" + PeerUrl(index),
                                      "--initial-advertise-peer-urls=" + PeerUrl(index),
                                      fmt::format("--initial-cluster={}", fmt::join(peers, ",")),
                                      "--heartbeat-interval=50",
                                      "--election-timeout=500"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  members_[index].process.reset();
  members_[index].process = *ChildProcess::Start(command, folder_.path() / (name + ".log"));
}

}  // namespace skiff::storage
