#include "containers/pod/hosts.h"

#include <string_view>

#include "containers/pod/container_config.h"

namespace skiff::containers {

std::string HostsFile(const core::v1::Pod& pod, const std::string& address, const ServiceList& services,
                      const SliceList& slices) {
  std::string text = "# Managed by skiff.\n127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n";
  const auto add = [&](std::string_view ip, std::string_view name, std::string_view space) {
    const std::string_view alone = space == pod.metadata().namespace_() ? name : "";
    text += fmt::format("{0}\t{1}.{2}.svc.cluster.local {1}.{2}.svc {1}.{2} {3}\n", ip, name, space, alone);
  };
  text += address + "\t";
  if (!pod.spec().subdomain().empty()) {
    text += fmt::format("{}.{}.{}.svc.cluster.local ", HostnameOf(pod), pod.spec().subdomain(),
                        pod.metadata().namespace_());
  }
  text += HostnameOf(pod) + "\n";
  for (const core::v1::HostAlias& alias : pod.spec().host_aliases()) {
    text += fmt::format("{}\t{}\n", alias.ip(), fmt::join(alias.hostnames(), " "));
  }
  for (const auto& service : services) {
    const std::string& name = service->metadata().name();
    const std::string& space = service->metadata().namespace_();
    if (HasClusterIp(*service)) add(service->spec().cluster_ip(), name, space);
    if (service->spec().cluster_ip() != "None") continue;
    for (const auto& slice : SlicesOf(*service, slices)) {
      for (const discovery::v1::Endpoint& endpoint : slice->endpoints()) {
        if (!IsEndpointReady(endpoint)) continue;
        add(endpoint.addresses(0), name, space);
        if (endpoint.has_hostname()) add(endpoint.addresses(0), endpoint.hostname() + "." + name, space);
      }
    }
  }
  return text;
}

}  // namespace skiff::containers
