#include "skiff/api_server_address.h"

#include <netdb.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/log.h"
#include "net/address.h"
#include "net/http/url.h"

namespace skiff {
namespace {

Result<std::string> IpAddressOfHost(const std::string& host) {
  const std::vector<net::Address> found = SKIFF_TRY(net::Resolve(host, 0, After(std::chrono::seconds(10))));
  char text[NI_MAXHOST];
  const int failure = getnameinfo(found[0].native(), found[0].size, text, sizeof text, nullptr, 0, NI_NUMERICHOST);
  if (failure != 0)
    return Fail(Reason::kInternalError, "cannot spell the address of {}: {}", host, gai_strerror(failure));
  return std::string(text);
}

// Of all the machine's addresses, it is the one that the certificate names.
std::string BoundHost(const Options& options) {
  if (options.bind != "0.0.0.0" && options.bind != "::") return options.bind;
  const auto named = std::ranges::find_if(options.tls_names,
                                          [](const std::string& name) { return !net::PackIpAddress(name).empty(); });
  return named != options.tls_names.end() ? *named : "127.0.0.1";
}

}  // namespace

Result<> DescribeApiServer(const Options& options, const Credentials& credentials, int port,
                           controllers::ManagerOptions& manager) {
  manager.api_server_ip = SKIFF_TRY(IpAddressOfHost(BoundHost(options)));
  manager.api_server_port = port;
  manager.root_ca = credentials.authority.certificate;
  if (!options.tls_cert_file.empty()) manager.root_ca = SKIFF_TRY(ReadFile(options.tls_cert_file));
  return {};
}

void DescribeApiServer(const client::Kubeconfig& config, controllers::ManagerOptions& manager) {
  manager.root_ca = config.ca_pem;
  const Result<net::Url> server = net::ParseUrl(config.server);
  const Result<std::string> ip = server.ok() ? IpAddressOfHost(server->host) : server.error();
  // The controllers themselves connect by gRPC, so they can do without.
  if (!ip.ok()) return log::Warning("the Service kubernetes gets no endpoints: {}", ip.error().message);
  manager.api_server_ip = *ip;
  manager.api_server_port = server->port;
}

}  // namespace skiff
