#include "e2e/lab/run.h"

#include <algorithm>
#include <map>

#include "api/json.h"
#include "apiserver/request/access.h"
#include "base/text.h"

namespace skiff::lab {
namespace {

Options LabOptions(bool fixes) {
  Options options = harness::Deterministic();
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

}  // namespace

std::string Manifest::Text() const {
  return fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec: {{
  replicas: 3, {}
  selector: {{matchLabels: {{app: web}}}},
  template: {{
    metadata: {{labels: {{app: web}}}},
    spec: {{containers: [{{name: {}, image: "{}", resources: {{requests: {{cpu: 100m}}}}}}]}}}}}})",
                     more_spec, container, image);
}

// Each request of the caller's is one step among everyone else's.
class Run::CallerClient : public client::Client {
 public:
  explicit CallerClient(Run& run) : run_(run), server_(run.cluster_.client()) {}

  Result<client::Response> Do(client::Request request) override {
    run_.LetOthersAct(true);
    request.impersonate = {kCaller, {std::string(apiserver::kAdministrators)}};
    request.field_manager = kCaller;
    if (run_.before_request) SKIFF_TRY(run_.before_request(request));
    ++run_.tally_.requests;
    const Stopwatch timing(run_.tally_.latency);
    return server_.Do(std::move(request));
  }

  Result<std::unique_ptr<client::Watch>> OpenWatch(client::Request request) override {
    return server_.OpenWatch(std::move(request));
  }
  Result<std::vector<api::Resource>> Discover() override { return server_.Discover(); }
  Result<std::unique_ptr<client::LogStream>> OpenLog(const std::string& namespace_name, const std::string& pod,
                                                     const client::LogOptions& options) override {
    return server_.OpenLog(namespace_name, pod, options);
  }

 private:
  Run& run_;
  client::Client& server_;
};

Run::Run(const Design& design, Choices& choices, bool fixes)
    : design_(design), choices_(choices), cluster_(LabOptions(fixes)) {}

Result<client::Response> Run::Apply(const Manifest& manifest, bool force) {
  client::Request request = cluster_.deployments().About(client::Verb::kPatch, "web");
  request.format = client::BodyFormat::kApply;
  request.body = manifest.Text();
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

// Stepping, unlike settling, cuts a hot loop off at the same place every time.
void Run::ControllerPass() {
  constexpr int kMaxSteps = 60;
  const Stopwatch timing(tally_.latency);
  client::Controls& controls = cluster_.controls();
  controls.Pause("deployment").value();
  int steps = 0;
  do {
    controls.Settle(std::chrono::minutes(1)).value();
  } while (++steps <= kMaxSteps && !controls.Step("deployment")->key().empty());
  tally_.runaway |= steps > kMaxSteps;
  controller_saw_ = Revision();
}

int64_t Run::Revision() { return cluster_.client().Do(cluster_.deployments().About(client::Verb::kList))->revision; }

void Run::Begin() {
  if (!began_at_.empty()) return;
  began_at_ = std::to_string(Revision());
  tally_.first_generation = Deployment().metadata().generation();
  tally_.first_sets = cluster_.replica_sets().List().value();
  tally_.latency = {};
}

void Run::Meanwhile(std::vector<std::function<void()>> steps) {
  interleaving_ = true;
  other_steps_.insert(other_steps_.end(), steps.begin(), steps.end());
}

// A turn in which the controller has nothing new to see is no different from none, so it is not offered.
void Run::LetOthersAct(bool caller_waits) {
  enum Actor { kTheCaller, kController, kOther };
  while (interleaving_ && (caller_waits || !other_steps_.empty())) {
    std::vector<Actor> ready;
    if (caller_waits) ready.push_back(kTheCaller);
    if (Revision() != controller_saw_) ready.push_back(kController);
    if (!other_steps_.empty()) ready.push_back(kOther);
    const Actor next = ready[choices_.Choose(ready.size())];
    if (next == kTheCaller) return;
    if (next == kController) {
      ControllerPass();
    } else {
      other_steps_.front()();
      other_steps_.pop_front();
    }
  }
}

Result<client::RollbackReceipt> Run::RollBack(client::RollbackOrder order) {
  Begin();
  order.name = "web";
  CallerClient caller(*this);
  Result<client::RollbackReceipt> receipt = design_.Request(caller, order);
  if (receipt.ok()) {
    tally_.reply = receipt->pending ? Reply::kAccepted : Reply::kDone;
  } else {
    tally_.reply = receipt.error().HttpStatus() < 500 ? Reply::kRefused : Reply::kNone;
    tally_.reply_lost |= tally_.reply == Reply::kNone;
  }
  return receipt;
}

void Run::Finish() {
  LetOthersAct(false);
  ControllerPass();
}

apps::v1::Deployment Run::Deployment() { return cluster_.deployments().Get("web").value(); }

std::string Run::TemplateImage() { return Deployment().spec().template_().spec().containers(0).image(); }

std::string Run::Serving() {
  std::map<std::string, int> counts;
  for (const core::v1::Pod& pod : cluster_.pods().List().value()) {
    const auto& statuses = pod.status().container_statuses();
    if (statuses.empty() || !statuses[0].ready() || pod.metadata().has_deletion_timestamp()) continue;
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
  return TemplateImage() == image && Serving() == fmt::format("{} × {}", Deployment().spec().replicas(), image);
}

v1::History Run::Writes() {
  v1::HistoryRequest request;
  request.set_namespace_("default");
  request.set_since(began_at_);
  request.set_objects(true);
  return cluster_.controls().History(request).value();
}

bool Run::Restored() {
  const v1::History writes = Writes();
  return std::any_of(writes.items().begin(), writes.items().end(), [](const v1::HistoryItem& write) {
    if (write.resource() != "deployments") return false;
    const api::Json deployment = api::ParseJson(write.object().raw()).value();
    return api::TextAt(api::ArrayAt(deployment, "spec.template.spec.containers")[0], "image").starts_with("app:1");
  });
}

}  // namespace skiff::lab
