#include "containers/dns/resolv_conf.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "api/ip_address.h"
#include "base/file.h"
#include "base/text.h"
#include "containers/services/endpoints.h"

namespace skiff::containers {
namespace {

// What resolvers read, and the kubelet writes, at the most.
constexpr size_t kMaxNameservers = 3;
constexpr size_t kMaxSearches = 32;

template <typename Range>
void AppendDistinct(std::vector<std::string>& list, const Range& more, size_t limit) {
  for (const std::string& item : more) {
    if (list.size() < limit && !Contains(list, item)) list.push_back(item);
  }
}

void SetResolverOption(std::vector<std::string>& options, const std::string& option) {
  std::erase_if(options, [&](const std::string& old) { return Cut(old, ':').first == Cut(option, ':').first; });
  options.push_back(option);
}

// A pod has a loopback of its own, and no IPv6.
bool IsReachableFromPods(const std::string& nameserver) {
  const std::optional<api::IpAddress> address = api::IpAddress::Parse(nameserver);
  return address && !address->ipv6 && !IsLoopback(nameserver) && nameserver != "0.0.0.0";
}

ResolvConf ResolvConfByPolicy(const core::v1::Pod& pod, const ResolvConf& host, const std::string& cluster_dns) {
  if (pod.spec().dns_policy() == "None") return {};
  if (pod.spec().host_network()) return host;
  if (pod.spec().dns_policy() == "Default") {
    ResolvConf inherited = host;
    std::erase_if(inherited.nameservers, [](const std::string& server) { return !IsReachableFromPods(server); });
    if (inherited.nameservers.empty()) inherited.nameservers = {cluster_dns};  // Which asks those on its behalf.
    return inherited;
  }
  const std::string services = fmt::format("svc.{}", kClusterDomain);
  ResolvConf cluster{
      {cluster_dns}, {pod.metadata().namespace_() + "." + services, services, kClusterDomain}, {"ndots:5"}};
  AppendDistinct(cluster.searches, host.searches, kMaxSearches);
  return cluster;
}

}  // namespace

std::string ResolvConf::Text() const {
  std::string text;
  if (!searches.empty()) text += fmt::format("search {}\n", fmt::join(searches, " "));
  for (const std::string& server : nameservers) text += fmt::format("nameserver {}\n", server);
  if (!options.empty()) text += fmt::format("options {}\n", fmt::join(options, " "));
  return text;
}

ResolvConf ParseResolvConf(std::string_view text) {
  ResolvConf parsed;
  for (const std::string_view line : Split(text, '\n')) {
    std::istringstream stream{std::string(line.substr(0, line.find_first_of("#;")))};
    std::string keyword;
    stream >> keyword;
    const std::vector<std::string> words(std::istream_iterator<std::string>{stream}, {});
    if (keyword == "nameserver" && !words.empty()) parsed.nameservers.push_back(words.front());
    if (keyword == "options") {
      for (const std::string& option : words) SetResolverOption(parsed.options, option);
    }
    if (keyword != "search" && keyword != "domain") continue;
    parsed.searches.clear();
    for (const std::string& domain : words) {
      if (domain != ".") parsed.searches.push_back(domain.substr(0, domain.find_last_not_of('.') + 1));
    }
  }
  return parsed;
}

Result<ResolvConf> ReadResolvConf(const std::string& path) {
  const Result<std::string> text = ReadFile(path);
  if (text.Is(Reason::kNotFound)) return ResolvConf();
  return ParseResolvConf(SKIFF_TRY(text));
}

std::string ClusterDnsAddress(std::string_view service_range) {
  const api::IpRange range = api::IpRange::Parse(service_range).value_or(api::IpRange());
  api::IpAddress address = range.First();
  address.bytes[3] += range.prefix <= 28 ? 10 : 1;
  return address.Text();
}

ResolvConf PodResolvConf(const core::v1::Pod& pod, const ResolvConf& host, const std::string& cluster_dns) {
  ResolvConf merged = ResolvConfByPolicy(pod, host, cluster_dns);
  const core::v1::PodDNSConfig& own = pod.spec().dns_config();
  AppendDistinct(merged.nameservers, own.nameservers(), kMaxNameservers);
  AppendDistinct(merged.searches, own.searches(), kMaxSearches);
  for (const core::v1::PodDNSConfigOption& option : own.options())
    SetResolverOption(merged.options, option.value().empty() ? option.name() : option.name() + ":" + option.value());
  return merged;
}

}  // namespace skiff::containers
