#include "controllers/node/load_balancers.h"

#include <arpa/inet.h>

#include <optional>
#include <string>

#include "api/wire.h"
#include "proto/core/v1/service.pb.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::controllers {
namespace {

// A Service that names a class asks for some other load balancer.
bool WantsLoadBalancer(const Object& object) {
  using Spec = core::v1::ServiceSpec;
  if (!object.Is<core::v1::Service>()) return true;
  return api::wire::Find(SpecBytes(object), Spec::kTypeFieldNumber).bytes == "LoadBalancer" &&
         api::wire::Find(SpecBytes(object), Spec::kLoadBalancerClassFieldNumber).number == 0;
}

// Empty if it has only a host name, and nothing if it has no entry at all.
template <typename T>
std::optional<std::string> LoadBalancerIpIn(const T& object) {
  const auto& entries = object.status().load_balancer().ingress();
  return entries.empty() ? std::nullopt : std::optional(entries[0].ip());
}

std::optional<std::string> LoadBalancerIpOf(const Object& object) {
  return object.Is<core::v1::Service>() ? LoadBalancerIpIn(object.Decode<core::v1::Service>())
                                        : LoadBalancerIpIn(object.Decode<networking::v1::Ingress>());
}

bool IsUsableLoadBalancerIp(const std::string& text) {
  in6_addr parsed{};
  return inet_pton(AF_INET, text.c_str(), &parsed) == 1 || inet_pton(AF_INET6, text.c_str(), &parsed) == 1;
}

}  // namespace

void SimulatedLoadBalancers::Notice(const Delta& delta) {
  const auto wanted = [](const Object* object) { return object != nullptr && WantsLoadBalancer(*object); };
  const std::optional<std::string> before = wanted(delta.before) ? LoadBalancerIpOf(*delta.before) : std::nullopt;
  const std::optional<std::string> after = wanted(delta.after) ? LoadBalancerIpOf(*delta.after) : std::nullopt;
  addresses_.Notice(before.value_or(""), after.value_or(""));
  if (wanted(delta.after) && !after) queue_.Add(delta.after->key());
}

Plan SimulatedLoadBalancers::Reconcile(const Key& key) {
  const Object* object = cache_.Find(key);
  if (object == nullptr || object->terminating || !WantsLoadBalancer(*object) || LoadBalancerIpOf(*object)) return {};
  const auto why = [](const std::string& address) { return "it has no address: the simulation makes up " + address; };
  if (!object->Is<core::v1::Service>()) {
    auto ingress = object->Decode<networking::v1::Ingress>();
    const std::string address = addresses_.Next();
    ingress.mutable_status()->mutable_load_balancer()->add_ingress()->set_ip(address);
    return PlanOf(UpdateStatus(ingress, why(address)));
  }
  auto service = object->Decode<core::v1::Service>();
  const std::string& asked = service.spec().load_balancer_ip();
  core::v1::LoadBalancerIngress& entry = *service.mutable_status()->mutable_load_balancer()->add_ingress();
  entry.set_ip(IsUsableLoadBalancerIp(asked) ? asked : addresses_.Next());
  entry.set_ip_mode("VIP");
  return PlanOf(UpdateStatus(service, entry.ip() == asked ? "it asks for the address " + asked : why(entry.ip())));
}

}  // namespace skiff::controllers
