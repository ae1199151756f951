#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/client.h"
#include "proto/batch/v1/batch.pb.h"

namespace skiff::e2e {

// Follows every write in a cluster whose controllers run in lockstep, and checks each against the state before it.
// It shares no code with the controllers, and knows no failure policy.
//
//   completions  no pod is created, and no success reported, beyond what a Job asks for; an index has one active pod
//   parallelism  no pod is created for a Job that has as many active as it may
//   twice        a counter rises only for a pod that leaves the list of the uncounted, and no pod is listed again
//   lost         an ended pod keeps its finalizer until it is listed, and leaves the list only to be counted
class JobChecker {
 public:
  explicit JobChecker(client::Client& client);

  // Checks the writes since the last call. Each violation begins with the name of the promise.
  const std::vector<std::string>& Violations();
  // What keeps the cluster from being at rest with every Job finished. Empty if nothing does.
  std::vector<std::string> Unconverged();

 private:
  struct PodSummary {
    std::string name;
    std::string job;  // Its UID.
    std::string index;
    std::string phase;
    bool terminating = false;
    bool tracked = false;

    bool active() const { return !terminating && phase != "Succeeded" && phase != "Failed"; }
  };

  void SeeJob(const batch::v1::Job& job);
  void SeePod(const core::v1::Pod& pod, bool removed);
  void CheckCreation(const batch::v1::Job& job, const PodSummary& pod);
  void CheckRelease(const batch::v1::Job& job, const std::string& uid, const PodSummary& pod);

  std::unique_ptr<client::Watch> watch_;
  // By UID.
  std::map<std::string, batch::v1::Job> jobs_;
  std::map<std::string, PodSummary> pods_;
  std::set<std::string> ever_listed_;
  // By the Job's UID: the indexes, or else the UIDs, of the pods that succeeded while they had their finalizer.
  std::map<std::string, std::set<std::string>> successes_;
  std::vector<std::string> violations_;
};

}  // namespace skiff::e2e
