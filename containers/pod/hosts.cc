#include "containers/pod/hosts.h"

#include <string_view>
#include <utility>

#include "base/file.h"
#include "containers/dns/resolv_conf.h"
#include "containers/pod/container_config.h"

namespace skiff::containers {
namespace {

std::string AliasLines(const core::v1::Pod& pod) {
  std::string lines;
  for (const core::v1::HostAlias& alias : pod.spec().host_aliases())
    lines += fmt::format("{}\t{}\n", alias.ip(), fmt::join(alias.hostnames(), " "));
  return lines;
}

}  // namespace

std::string HostsFile(const core::v1::Pod& pod, const std::string& address, const ServiceList& services,
                      const SliceList& slices) {
  std::string text = "# Managed by skiff.\n127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n";
  const auto add = [&](std::string_view ip, std::string_view name, std::string_view space) {
    const std::string_view alone = space == pod.metadata().namespace_() ? name : "";
    text += fmt::format("{0}\t{1}.{2}.svc.cluster.local {1}.{2}.svc {1}.{2} {3}\n", ip, name, space, alone);
  };
  text += address + "\t";
  if (!pod.spec().subdomain().empty()) text += FqdnOf(pod) + " ";
  text += HostnameOf(pod) + "\n" + AliasLines(pod);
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

std::vector<BindMount> NameFiles::Mounts(const PodState& state) {
  return {{state.folder / "hosts", "/etc/hosts"}, {state.folder / "resolv.conf", "/etc/resolv.conf"}};
}

void NameFiles::UseSandbox(const InspectedContainer& sandbox) {
  lists_services_ = !sandbox.labels.contains(kPauseLabel);
  written_ = false;
  hosts_.clear();
}

Result<> NameFiles::Write(const PodState& state) {
  if (written_ && !lists_services_) return {};
  const core::v1::Pod& pod = *state.pod;
  const NodeState& node = state.node;
  if (!written_) {
    const ResolvConf host = SKIFF_TRY(ReadResolvConf(node.runtime.options().resolv_conf));
    const ResolvConf own = PodResolvConf(pod, host, ClusterDnsAddress(node.runtime.service_range()));
    SKIFF_TRY(OverwriteFile(state.folder / "resolv.conf", own.Text(), 0644));
  }
  std::string hosts = pod.spec().host_network() ? ReadFile("/etc/hosts").value_or("") + "\n" + AliasLines(pod)
                      : lists_services_         ? HostsFile(pod, state.address, node.services, node.slices)
                                                : HostsFile(pod, state.address, {}, {});
  if (hosts != hosts_) SKIFF_TRY(OverwriteFile(state.folder / "hosts", hosts, 0644));
  hosts_ = std::move(hosts);
  written_ = true;
  return {};
}

}  // namespace skiff::containers
