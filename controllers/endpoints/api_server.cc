#include "controllers/endpoints/api_server.h"

#include "base/text.h"
#include "controllers/endpoints/mirroring.h"

namespace skiff::controllers {

core::v1::Endpoints ApiServerEndpoints(const std::string& ip, int port) {
  const auto [namespace_name, name] = Cut(kApiServerServicePath, '/');
  core::v1::Endpoints endpoints;
  meta::v1::ObjectMeta& metadata = *endpoints.mutable_metadata();
  metadata.set_namespace_(std::string(namespace_name));
  metadata.set_name(std::string(name));
  (*metadata.mutable_labels())[kSkipMirrorLabel] = "true";
  core::v1::EndpointSubset& subset = *endpoints.add_subsets();
  subset.add_addresses()->set_ip(ip);
  core::v1::EndpointPort& https = *subset.add_ports();
  https.set_name("https");
  https.set_port(port);
  https.set_protocol("TCP");
  return endpoints;
}

WantedSlices ApiServerSlice(const std::string& ip, int port) {
  const core::v1::Endpoints endpoints = ApiServerEndpoints(ip, port);
  WantedSlices wanted{endpoints.metadata(), SliceGroupsOf(endpoints)};
  wanted.metadata.clear_labels();
  (*wanted.metadata.mutable_labels())[kServiceNameLabel] = endpoints.metadata().name();
  return wanted;
}

}  // namespace skiff::controllers
