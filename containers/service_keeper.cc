#include "containers/service_keeper.h"

#include <utility>
#include <vector>

#include "base/log.h"
#include "client/typed.h"
#include "containers/unsupported.h"

namespace skiff::containers {
namespace {

using discovery::v1::EndpointSlice;

bool WriteSlice(client::Client& client, client::Verb verb, const EndpointSlice& slice) {
  const client::Typed<EndpointSlice> slices(client, slice.metadata().namespace_());
  const std::string& name = slice.metadata().name();
  client::Request request = verb == client::Verb::kDelete
                                ? slices.About(verb, name)
                                : slices.Carrying(verb, verb == client::Verb::kCreate ? "" : name, "", slice);
  request.reason = "the Service or its pods have changed";
  const Result<client::Response> written = client.Do(std::move(request));
  if (!written.ok()) log::Debug("cannot write EndpointSlice {}: {}", name, written.error().message);
  return written.ok();
}

}  // namespace

void ServiceKeeper::Run() {
  Proxy proxy([this](const Backend& backend) {
    // A slice's UID is anyone's to write, so only a plain one may become part of a path.
    const bool pod = !backend.pod_uid.empty() && backend.pod_uid.find_first_of("./") == std::string::npos;
    return node_.runtime.SocketsOf(pod ? backend.pod_uid : kGateway);
  });
  for (Deadline retry = kNever; !node_.stopping; wake_.Wait(retry)) {
    if (!node_.pods.synced() || !node_.services.synced() || !node_.slices.synced()) continue;
    const ServiceList services = Snapshot(node_.services);
    const SliceList slices = Snapshot(node_.slices);
    bool settled = true;
    for (const auto& service : services) settled &= KeepListening(proxy, *service, slices);
    proxy.DropOthers();
    claimed_ports_.clear();
    settled &= KeepSlices(services);
    for (const auto& service : services) settled &= KeepStatus(*service);
    reported_last_ = std::exchange(reported_, {});
    retry = settled ? kNever : After(std::chrono::seconds(1));
  }
}

void ServiceKeeper::GatewayStarted() {
  ++gateway_life_;
  Wake();
}

bool ServiceKeeper::KeepSlices(const ServiceList& services) {
  const PodList pods = Snapshot(node_.pods);
  Mirror<EndpointSlice>::Objects unclaimed = node_.slices.objects();
  bool written = true;
  for (const auto& service : services) {
    if (service->metadata().has_deletion_timestamp()) continue;
    for (const EndpointSlice& desired : DesiredSlices(*service, pods)) {
      const auto present = unclaimed.extract(desired.metadata().namespace_() + "/" + desired.metadata().name());
      if (present.empty()) {
        written &= WriteSlice(node_.client, client::Verb::kCreate, desired);
        continue;
      }
      EndpointSlice updated = desired;
      *updated.mutable_metadata() = present.mapped()->metadata();
      *updated.mutable_metadata()->mutable_labels() = desired.metadata().labels();
      if (api::Encode(updated) != api::Encode(*present.mapped())) {
        written &= WriteSlice(node_.client, client::Verb::kUpdate, updated);
      }
    }
  }
  for (const auto& [key, slice] : unclaimed) {
    if (IsManagedSlice(*slice)) written &= WriteSlice(node_.client, client::Verb::kDelete, *slice);
  }
  return written;
}

bool ServiceKeeper::KeepListening(Proxy& proxy, const core::v1::Service& service, const SliceList& slices) {
  for (const std::string& line : UnsupportedFields(service)) WarnOnce(service, "UnsupportedField", line);
  bool listening = true;
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    if (port.protocol() != "TCP" || !HasClusterIp(service)) continue;
    std::vector<Proxy::Frontend> frontends;
    if (port.node_port() != 0) frontends.push_back({kNodeAddress, port.node_port()});
    if (service.spec().type() == "LoadBalancer") frontends.push_back({kNodeAddress, port.port()});
    if (gateway_life_ > 0) frontends.push_back({service.spec().cluster_ip(), port.port(), gateway_life_});
    for (const Proxy::Frontend& frontend : frontends) {
      const bool on_host = frontend.network == 0;
      if (on_host && !claimed_ports_.emplace(frontend.port).second) {
        if (port.port() != port.node_port()) {
          WarnOnce(service, "FailedToListen",
                   fmt::format("another Service has {}:{}", frontend.address, frontend.port));
        }
        continue;
      }
      const Result<int> served = proxy.Serve(frontend, on_host ? nullptr : node_.runtime.SocketsOf(kGateway),
                                             BackendsOf(service, port, slices));
      if (!served.ok() && (on_host || node_.engine_ready)) WarnOnce(service, "FailedToListen", served.error().message);
      listening &= served.ok();
    }
  }
  return listening;
}

bool ServiceKeeper::KeepStatus(const core::v1::Service& service) {
  if (service.spec().type() != "LoadBalancer" || !service.status().load_balancer().ingress().empty()) return true;
  core::v1::Service updated = service;
  updated.mutable_status()->mutable_load_balancer()->add_ingress()->set_ip(kNodeAddress);
  return client::Typed<core::v1::Service>(node_.client, service.metadata().namespace_()).UpdateStatus(updated).ok();
}

void ServiceKeeper::WarnOnce(const core::v1::Service& service, std::string_view reason, const std::string& message) {
  const std::string key = service.metadata().uid() + message;
  if (reported_.insert(key).second && !reported_last_.contains(key)) node_.events.Warning(service, reason, message);
}

}  // namespace skiff::containers
