#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "client/controls.h"
#include "client/typed.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/core/v1/node.pb.h"
#include "skiff/options.h"

namespace skiff {
class ControlPlane;
}

namespace skiff::harness {

// In memory, on a manual clock, seeded and in lockstep, with no ports open: the same scenario then gives the same
// history every time. Controllers act only inside Settle, Advance and Step.
Options Deterministic(uint64_t seed = 1);

// A whole cluster inside a test, gone when this is.
//
//   harness::Cluster cluster;
//   cluster.Apply(manifest).value();
//   cluster.controls().Advance(10min).value();
//   EXPECT_EQ(cluster.deployments().Get("web")->status().available_replicas(), 3);
class Cluster {
 public:
  // Throws, as value() does, if the cluster cannot start.
  explicit Cluster(Options options = Deterministic());
  ~Cluster();

  // As an administrator.
  client::Client& client();
  client::Controls& controls();
  const Clock& clock() const;

  template <typename T>
  client::Typed<T> Objects(std::string namespace_name = "default") {
    return {client(), std::move(namespace_name)};
  }
  client::Typed<apps::v1::Deployment> deployments() { return Objects<apps::v1::Deployment>(); }
  client::Typed<apps::v1::ReplicaSet> replica_sets() { return Objects<apps::v1::ReplicaSet>(); }
  client::Typed<apps::v1::StatefulSet> stateful_sets() { return Objects<apps::v1::StatefulSet>(); }
  client::Typed<apps::v1::DaemonSet> daemon_sets() { return Objects<apps::v1::DaemonSet>(); }
  client::Typed<apps::v1::ControllerRevision> controller_revisions() { return Objects<apps::v1::ControllerRevision>(); }
  client::Typed<batch::v1::Job> jobs() { return Objects<batch::v1::Job>(); }
  client::Typed<batch::v1::CronJob> cron_jobs() { return Objects<batch::v1::CronJob>(); }
  client::Typed<core::v1::Pod> pods() { return Objects<core::v1::Pod>(); }
  client::Typed<core::v1::PersistentVolumeClaim> claims() { return Objects<core::v1::PersistentVolumeClaim>(); }
  client::Typed<core::v1::Node> nodes() { return Objects<core::v1::Node>(); }

  // Applies one YAML or JSON object of any kind on the server, by default in the namespace "default".
  Result<client::Response> Apply(std::string_view manifest, std::string field_manager = "harness");

  // Has a simulated node stop reporting and running pods, or start again. Options::nodes says how many there are.
  // Kubernetes' timers follow on the cluster's clock: the node's pods are evicted after about six minutes.
  Result<> FailNode(const std::string& name);
  Result<> RecoverNode(const std::string& name);

  // Drops the controllers with all that they remember, as a crash would, and starts new ones.
  void RestartControllers();

  // The path of a kubeconfig for real clients. Needs Options::serve.
  std::string kubeconfig() const;

  // For a controller under test, as a user who may do anything. The controls know it by this name.
  std::unique_ptr<client::Client> ClientFor(const std::string& user);
  std::string KubeconfigFor(const std::string& user);

 private:
  std::unique_ptr<ControlPlane> plane_;
};

}  // namespace skiff::harness
