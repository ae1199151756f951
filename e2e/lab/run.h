#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "e2e/harness/cluster.h"
#include "e2e/lab/choices.h"
#include "e2e/lab/design.h"

namespace skiff::lab {

// The user who asks for the rollback.
inline constexpr char kCaller[] = "operator";

// The Deployment "web", of three replicas with one container.
struct Manifest {
  std::string image = "app:1";
  std::string container = "app";
  std::string more_spec;  // YAML members for its spec, each followed by a comma.

  std::string Text() const;
};

// What the caller was told.
enum class Reply { kNone, kDone, kAccepted, kRefused };

// One play of one scenario with one design, on a fresh cluster. The deployment controller moves only in turns, in
// each of which it works until it has nothing left to do; the other controllers keep up at once.
class Run {
 public:
  Run(const Design& design, Choices& choices, bool fixes);

  harness::Cluster& cluster() { return cluster_; }
  const Design& design() const { return design_; }
  Choices& choices() { return choices_; }

  // Applies on the server as the field manager "pipeline".
  Result<client::Response> Apply(const Manifest& manifest, bool force = false);
  // Applies each image in turn, and lets it roll out.
  void Release(const std::vector<std::string>& images);
  void ControllerPass();

  // From here on, everything is measured. RollBack calls this if nothing has.
  void Begin();
  // Someone else's steps. These, the caller's requests and the controller's turns are tried in every order.
  void Meanwhile(std::vector<std::function<void()>> steps);
  // As the caller. Of the order, only the revisions need be filled in.
  Result<client::RollbackReceipt> RollBack(client::RollbackOrder order = {});
  // Takes the steps that are left, and gives the controller a last turn.
  void Finish();

  // Sees each of the caller's requests, and may alter it; an error is answered in the server's place.
  std::function<Result<>(client::Request&)> before_request;

  apps::v1::Deployment Deployment();
  std::string TemplateImage();
  // The ready pods, as in "3 × app:1".
  std::string Serving();
  // Whether the template has this image, and so have just as many ready pods as are wanted.
  bool SettledOn(const std::string& image);
  // The writes since Begin, with their objects.
  v1::History Writes();
  // Whether any of them put the first release's image back in the template.
  bool Restored();

  struct Tally {
    Reply reply = Reply::kNone;
    bool reply_lost = false;  // To an earlier try, which leaves the caller unsure what a later reply is about.
    int requests = 0;
    int64_t first_generation = 0;
    Duration latency{};    // Real time inside the caller's requests and the controller's turns.
    bool runaway = false;  // The controller was cut off, still busy.
    std::vector<apps::v1::ReplicaSet> first_sets;
  };
  const Tally& tally() const { return tally_; }

 private:
  class CallerClient;

  void LetOthersAct(bool caller_waits);
  int64_t Revision();

  const Design& design_;
  Choices& choices_;
  harness::Cluster cluster_;
  std::string began_at_;
  bool interleaving_ = false;
  std::deque<std::function<void()>> other_steps_;
  int64_t controller_saw_ = 0;
  Tally tally_;
};

}  // namespace skiff::lab
