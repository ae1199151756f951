#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "containers/dns/message.h"
#include "containers/services/endpoints.h"

namespace skiff::containers {

// The cluster's records, as version 1.1.0 of Kubernetes' DNS specification has them, and CoreDNS where that is silent.
// Names are in lower case.
class ClusterZone {
 public:
  // With the address of the server itself.
  explicit ClusterZone(const std::string& nameserver);

  // `slices` are the Service's own.
  void Add(const core::v1::Service& service, const SliceList& slices);

  // Whether it lies in the cluster's domain, where no other server is to be asked.
  static bool Covers(std::string_view name);
  // What a negative answer carries.
  static DnsRecord StartOfAuthority();

  // Nothing if there is no such name. One that is there only for the names below it has no records.
  std::optional<std::vector<DnsRecord>> Find(const std::string& name) const;

 private:
  void AddEndpoints(const std::string& service_name, bool headless, const discovery::v1::EndpointSlice& slice);
  void AddAddress(const std::string& name, const std::string& address);
  void AddHost(const std::string& name, const std::string& address);
  template <typename Port>
  void AddPort(const std::string& service_name, const Port& port, const std::string& target);
  void AddRecord(std::string name, DnsType type, std::string data, std::string target = "");

  std::map<std::string, std::set<DnsRecord>, std::less<>> records_;
  std::string nameserver_;
};

}  // namespace skiff::containers
