#pragma once

#include "controllers/node/address_pool.h"
#include "controllers/runner/controller.h"

namespace skiff::controllers {

// The part of the simulated node that gives an address to each LoadBalancer Service and Ingress that has none.
class SimulatedLoadBalancers {
 public:
  explicit SimulatedLoadBalancers(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  // Of Services and Ingresses.
  void Notice(const Delta& delta);
  Plan Reconcile(const Key& key);

 private:
  const Cache& cache_;
  WorkQueue& queue_;
  AddressPool addresses_{kLoadBalancerAddresses};
};

}  // namespace skiff::controllers
