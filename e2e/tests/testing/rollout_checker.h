#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/client.h"
#include "proto/apps/v1/deployment.pb.h"

namespace skiff::e2e {

// Follows every write in a cluster whose controllers run in lockstep, and checks each against the state before it.
// It shares no code with the controllers.
//
//   surge         no ReplicaSet grows so that its Deployment has more pods than replicas + maxSurge
//   availability  no step of a rolling update gives up available pods below replicas - maxUnavailable
//   excess        no pod is created for a ReplicaSet that has enough
//   scale         no write changes a Deployment's replicas together with anything else in its spec
class RolloutChecker {
 public:
  explicit RolloutChecker(client::Client& client);

  // Checks the writes since the last call. Each violation begins with the name of the promise.
  const std::vector<std::string>& Violations();
  // What keeps the cluster from being at rest with every rollout complete. Empty if nothing does.
  std::vector<std::string> Unconverged();

 private:
  struct PodSummary {
    std::string owner;
    bool active = false;
    bool ready = false;
  };

  void SeeDeployment(const apps::v1::Deployment& deployment);
  void SeeReplicaSet(const apps::v1::ReplicaSet& set);
  void SeePod(const core::v1::Pod& pod);
  void FindUnconverged(const apps::v1::Deployment& deployment, std::vector<std::string>& faults) const;
  int CountPods(const std::string& set, bool PodSummary::* quality) const;
  std::vector<const apps::v1::ReplicaSet*> SetsOf(const std::string& deployment) const;
  // The pods that have been reported available, are in fact ready, and will remain once each ReplicaSet has its size.
  int SecurePods(const std::string& deployment) const;

  std::unique_ptr<client::Watch> watch_;
  // By UID.
  std::map<std::string, apps::v1::Deployment> deployments_;
  std::map<std::string, apps::v1::ReplicaSet> sets_;
  std::map<std::string, PodSummary> pods_;
  std::vector<std::string> violations_;
};

}  // namespace skiff::e2e
