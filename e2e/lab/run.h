#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "e2e/harness/cluster.h"
#include "e2e/lab/choices.h"
#include "e2e/lab/design.h"
#include "e2e/lab/stepped_controller.h"

namespace skiff::lab {

// The user who asks for the rollback.
inline constexpr char kCaller[] = "operator";

// The workload "web", of three replicas with one container.
struct Manifest {
  std::string image = "app:1";
  std::string container = "app";
  std::string more_spec;  // YAML members for its spec, each followed by a comma.

  std::string Text(std::string_view kind) const;
};

bool IsServing(const core::v1::Pod& pod);

// What the caller was told.
enum class Reply { kNone, kDone, kAccepted, kRefused };

// What a replay must tell that no write to the workload shows, such as a refusal or a crash.
struct Note {
  int64_t after = 0;  // A revision.
  std::string text;
};

// Which order is played first, and so is the one that a good cell shows.
enum class CallerGoes { kFirst, kLast };

// One play of one scenario with one design, on a fresh cluster. The workload's controller moves only in steps: it
// plans, or it makes one of the writes that it planned. The other controllers keep up at once.
class Run {
 public:
  Run(const api::Resource& workload, const Design& design, Choices& choices, bool fixes);

  harness::Cluster& cluster() { return cluster_; }
  const api::Resource& workload() const { return workload_; }
  const Design& design() const { return design_; }
  Choices& choices() { return choices_; }

  // Applies on the server as the field manager "pipeline".
  Result<client::Response> Apply(const Manifest& manifest, bool force = false);
  // Applies each image in turn, and lets it roll out.
  void Release(const std::vector<std::string>& images);
  // Steps the controller until it has nothing left to do.
  void ControllerPass();
  void RestartControllers();

  // The replay shows all that follows. Begin calls this if nothing has.
  void BeginReplay();
  void Tell(std::string text);
  // The first says how things stood when the replay began.
  const std::vector<Note>& notes() const { return notes_; }

  // From here on, everything is measured. RollBack calls this if nothing has.
  void Begin();
  // Someone else's steps. These, the caller's requests and the controller's steps are tried in every order.
  void Meanwhile(std::vector<std::function<void()>> steps, CallerGoes at_first = CallerGoes::kFirst);
  // As the caller. The order need not name the workload.
  Result<client::RollbackReceipt> RollBack(client::RollbackOrder order = {});
  // Takes the steps that are left, and gives the controller a last pass.
  void Finish();

  // Sees each of the caller's requests, and may alter it; an error is answered in the server's place.
  std::function<Result<>(client::Request&)> before_request;

  int64_t Generation();
  int64_t Replicas();
  std::string TemplateImage();
  // The ready pods, as in "3 × app:1".
  std::string Serving();
  // Whether the template has this image, and so have just as many ready pods as are wanted.
  bool SettledOn(const std::string& image);
  // The writes since Begin, with their objects; and those before.
  v1::History Writes();
  v1::History EarlierWrites();
  // Whether any since Begin put the first release's image back in the template.
  bool Restored() const { return restored_; }

  struct Tally {
    Reply reply = Reply::kNone;
    bool unsure = false;  // A reply was lost, and no ID says whether a later one is about the same rollback.
    int requests = 0;
    int64_t first_generation = 0;
    Duration latency{};    // Real time inside the caller's requests and the controller's steps.
    bool runaway = false;  // The controller was cut off, still busy.
  };
  const Tally& tally() const { return tally_; }

 private:
  Result<client::Response> SendAsCaller(client::Request request);
  // Returns when it is the caller's turn to send `waiting`, or if that is null, once the other party has finished.
  void LetOthersAct(const client::Request* waiting);
  bool StepController();
  // Follows every write.
  void Settle();
  std::string AnswerTo(const client::Request& read);
  Bytes Web();
  int64_t Revision();
  v1::History WritesSince(int64_t revision);

  const api::Resource& workload_;
  const Design& design_;
  Choices& choices_;
  const bool fixes_;
  harness::Cluster cluster_;
  std::optional<SteppedController> controller_;
  int64_t controller_idle_at_ = 0;  // The revision at which it last found nothing to do.
  int64_t began_at_ = 0;
  bool restored_ = false;
  std::optional<CallerGoes> interleaving_;
  std::deque<std::function<void()>> other_steps_;
  Tally tally_;
  std::vector<Note> notes_;
};

}  // namespace skiff::lab
