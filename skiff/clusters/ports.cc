#include "skiff/clusters/ports.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "net/stream.h"
#include "skiff/clusters/record.h"

namespace skiff::clusters {
namespace {

// Below the node ports, and below those that the system gives to any connection while the cluster is stopped.
constexpr int kFirstLastingPort = 20000;
constexpr int kLastingPorts = 10000;

std::set<int> KeptPorts() {
  std::set<int> ports;
  for (const Cluster& cluster : AllClusters()) {
    for (const auto& [flag, values] : ReadRecord(cluster).value_or({}).flags) {
      if (flag.ends_with("-port")) ports.insert(ParseInteger<int>(values.back()).value_or(0));
    }
  }
  return ports;
}

Result<int> FreeLastingPort(const std::string& address, const std::set<int>& kept) {
  SKIFF_TRY(net::Listener::OnTcp(address, 0));  // Or else every port would seem taken.
  const int offset = static_cast<int>(Random().Below(kLastingPorts));
  for (int i = 0; i < kLastingPorts; ++i) {
    const int port = kFirstLastingPort + (offset + i) % kLastingPorts;
    if (!kept.contains(port) && net::Listener::OnTcp(address, port).ok()) return port;
  }
  return Fail(Reason::kConflict, "no port from {} to {} is free", kFirstLastingPort,
              kFirstLastingPort + kLastingPorts - 1);
}

}  // namespace

Result<> ChooseLastingPorts(const std::string& address, const std::vector<int*>& ports) {
  if (std::ranges::none_of(ports, [](const int* port) { return *port == 0; })) return {};
  std::set<int> kept = KeptPorts();
  for (const int* port : ports) kept.insert(*port);
  for (int* port : ports) {
    if (*port == 0) *port = SKIFF_TRY(FreeLastingPort(address, kept));
    kept.insert(*port);
  }
  return {};
}

}  // namespace skiff::clusters
