#include "e2e/lab/run.h"

#include <algorithm>
#include <map>

#include "api/json.h"
#include "api/rollout/workloads.h"
#include "apiserver/request/access.h"
#include "base/text.h"

namespace skiff::lab {
namespace {

Options OptionsWithout(const std::string& controller, bool fixes) {
  Options options = harness::Deterministic();
  options.controllers = "*,-" + controller;
  options.fixes = fixes;
  return options;
}

class Stopwatch {
 public:
  explicit Stopwatch(Duration& total) : total_(total) {}
  ~Stopwatch() { total_ += After({}) - began_; }

 private:
  Duration& total_;
  const Deadline began_ = After({});
};

std::string WhatTheCallerHears(const Result<client::RollbackReceipt>& receipt) {
  if (!receipt.ok()) return "The caller gets an error: " + receipt.error().message;
  std::string text =
      receipt->pending ? "The caller hears only that its request is stored." : "The caller hears of success.";
  for (const std::string& warning : receipt->warnings) text += " Warning: " + warning;
  return text;
}

}  // namespace

std::string Manifest::Text(std::string_view kind) const {
  return fmt::format(R"(
apiVersion: apps/v1
kind: {}
metadata: {{name: web}}
spec: {{
  replicas: 3, {}
  selector: {{matchLabels: {{app: web}}}},
  template: {{
    metadata: {{labels: {{app: web}}}},
    spec: {{containers: [{{name: {}, image: "{}", resources: {{requests: {{cpu: 100m}}}}}}]}}}}}})",
                     kind, more_spec, container, image);
}

bool IsServing(const core::v1::Pod& pod) {
  const auto& statuses = pod.status().container_statuses();
  return !statuses.empty() && statuses[0].ready() && !pod.metadata().has_deletion_timestamp();
}

Run::Run(const api::Resource& workload, const Design& design, Choices& choices, bool fixes)
    : workload_(workload),
      design_(design),
      choices_(choices),
      fixes_(fixes),
      cluster_(OptionsWithout(workload.singular, fixes)),
      controller_(std::in_place, cluster_, workload.singular, fixes) {}

Result<client::Response> Run::Apply(const Manifest& manifest, bool force) {
  client::Request request{client::Verb::kPatch, workload_.id, "default", "web"};
  request.format = client::BodyFormat::kApply;
  request.body = manifest.Text(workload_.type.kind);
  request.field_manager = "pipeline";
  request.force = force;
  return cluster_.client().Do(std::move(request));
}

void Run::Release(const std::vector<std::string>& images) {
  for (const std::string& image : images) {
    Apply({image}).value();
    ControllerPass();
  }
}

void Run::Settle() {
  restored_ |= began_at_ != 0 && TemplateImage().starts_with("app:1");
  cluster_.controls().Settle(std::chrono::minutes(1)).value();
}

bool Run::StepController() {
  const Stopwatch timing(tally_.latency);
  const bool writes = controller_->holding();
  const bool busy = controller_->Step();
  if (writes) Settle();
  if (!busy) controller_idle_at_ = Revision();
  return busy;
}

// Counting steps cuts a hot loop off at the same place every time.
void Run::ControllerPass() {
  constexpr int kMaxSteps = 120;
  Settle();
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    if (!StepController()) return;
  }
  tally_.runaway = true;
}

void Run::RestartControllers() {
  Tell("The controllers crash, lose the writes that they had planned, and start again.");
  controller_.emplace(cluster_, workload_.singular, fixes_);
  controller_idle_at_ = 0;
  cluster_.RestartControllers();
}

int64_t Run::Revision() { return cluster_.client().Do({client::Verb::kList, workload_.id, "default"})->revision; }

void Run::BeginReplay() {
  if (!notes_.empty()) return;
  notes_.push_back(
      {Revision(), fmt::format("At the start the template says {}, with {} ready.", TemplateImage(), Serving())});
}

void Run::Tell(std::string text) {
  BeginReplay();
  notes_.push_back({Revision(), std::move(text)});
}

void Run::Begin() {
  if (began_at_ != 0) return;
  BeginReplay();
  began_at_ = Revision();
  tally_.first_generation = Generation();
  tally_.latency = {};
}

void Run::Meanwhile(std::vector<std::function<void()>> steps, CallerGoes at_first) {
  interleaving_ = at_first;
  other_steps_.insert(other_steps_.end(), steps.begin(), steps.end());
}

std::string Run::AnswerTo(const client::Request& read) {
  const Result<client::Response> response = cluster_.client().Do(read);
  if (!response.ok()) return response.error().message;
  std::string answer = response->object ? *response->object : "";
  for (const Bytes& item : response->items) answer += *item;
  return answer;
}

// Two kinds of order are left out, since each ends as one that is played does. A read that has let others go first
// waits until its answer would be another. And a controller that finds nothing to do might as well not have looked.
void Run::LetOthersAct(const client::Request* waiting) {
  enum Actor { kTheCaller, kController, kOther };
  std::optional<std::string> last_answer;
  while (interleaving_ && !choices_.abandoned() && (waiting != nullptr || !other_steps_.empty())) {
    std::vector<Actor> ready;
    if (waiting != nullptr) {
      const std::optional<std::string> before = last_answer;
      if (IsRead(*waiting)) last_answer = AnswerTo(*waiting);
      if (!before || before != last_answer) ready.push_back(kTheCaller);
    }
    if (controller_->holding() || Revision() != controller_idle_at_) ready.push_back(kController);
    if (!other_steps_.empty()) ready.push_back(kOther);
    if (ready.empty()) return choices_.Abandon();
    if (interleaving_ == CallerGoes::kLast) std::ranges::reverse(ready);

    const Actor next = ready[choices_.Choose(ready.size())];
    if (next == kTheCaller) return;
    if (next == kOther) {
      other_steps_.front()();
      other_steps_.pop_front();
      Settle();
    } else if (!StepController()) {
      choices_.Abandon();
    }
  }
}

Result<client::Response> Run::SendAsCaller(client::Request request) {
  LetOthersAct(&request);
  request.impersonate = {kCaller, {std::string(apiserver::kAdministrators)}};
  request.field_manager = kCaller;
  if (before_request) SKIFF_TRY(before_request(request));
  ++tally_.requests;
  const bool writes = !IsRead(request);
  const Stopwatch timing(tally_.latency);
  Result<client::Response> response = cluster_.client().Do(std::move(request));
  if (writes) Settle();
  return response;
}

Result<client::RollbackReceipt> Run::RollBack(client::RollbackOrder order) {
  Begin();
  order.resource = workload_.id;
  order.name = "web";
  InterceptedClient caller(cluster_.client(),
                           [this](client::Request request) { return SendAsCaller(std::move(request)); });
  Result<client::RollbackReceipt> receipt = design_.Request(caller, order);
  Tell(WhatTheCallerHears(receipt));
  if (receipt.ok()) {
    tally_.reply = receipt->pending ? Reply::kAccepted : Reply::kDone;
  } else {
    tally_.reply = receipt.error().HttpStatus() < 500 ? Reply::kRefused : Reply::kNone;
    tally_.unsure |= tally_.reply == Reply::kNone && order.request_id.empty();
  }
  return receipt;
}

void Run::Finish() {
  LetOthersAct(nullptr);
  if (!choices_.abandoned()) ControllerPass();
}

Bytes Run::Web() { return cluster_.client().Do({client::Verb::kGet, workload_.id, "default", "web"})->object; }

int64_t Run::Generation() { return api::MetaView(*Web()).Decode().generation(); }

int64_t Run::Replicas() { return api::IntegerAt(api::ToJson(workload_.type, *Web()), "spec.replicas"); }

std::string Run::TemplateImage() { return api::PodTemplateOf(workload_.id, *Web()).spec().containers(0).image(); }

std::string Run::Serving() {
  std::map<std::string, int> counts;
  for (const core::v1::Pod& pod : cluster_.pods().List().value()) {
    if (!IsServing(pod)) continue;
    std::vector<std::string> images;
    for (const core::v1::Container& container : pod.spec().containers()) images.push_back(container.image());
    ++counts[fmt::format("{}", fmt::join(images, "+"))];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [image, count] : counts) parts.push_back(fmt::format("{} × {}", count, image));
  return parts.empty() ? "no pods" : fmt::format("{}", fmt::join(parts, " and "));
}

bool Run::SettledOn(const std::string& image) {
  return TemplateImage() == image && Serving() == fmt::format("{} × {}", Replicas(), image);
}

v1::History Run::WritesSince(int64_t revision) {
  v1::HistoryRequest request;
  request.set_namespace_("default");
  request.set_since(std::to_string(revision));
  request.set_objects(true);
  return cluster_.controls().History(request).value();
}

v1::History Run::Writes() { return WritesSince(began_at_); }

v1::History Run::EarlierWrites() {
  v1::History history = WritesSince(0);
  auto& items = *history.mutable_items();
  while (!items.empty() && ParseInteger(items.rbegin()->resource_version()) > began_at_) items.RemoveLast();
  return history;
}

}  // namespace skiff::lab
