// Each verb as a pair: the command that a learner could type, and the same thing done through the API.

#include "lessons/verbs.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "api/codec.h"
#include "api/text/yaml.h"
#include "base/text.h"
#include "client/drain.h"
#include "client/rollback.h"
#include "lessons/webhook.h"
#include "lessons/workbench.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::lessons {
namespace {

using namespace std::chrono_literals;
using client::BodyFormat;

// A learner who types a step's command must be the same field manager as the button that does it.
constexpr char kLearnerManager[] = "kubectl-lite";
constexpr char kApplyingManager[] = "kubectl";

std::string ShellWord(std::string_view word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || Contains(std::string_view("-_./:=,@%"), c); };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  return fmt::format("'{}'", fmt::join(Split(word, '\''), R"('\'')"));
}

std::string ShellLine(std::string program, const std::vector<std::string>& words) {
  for (const std::string& word : words) program += " " + ShellWord(word);
  return program;
}

std::string Namespaced(const Order& order, std::vector<std::string> words) {
  words.insert(words.end(), {"-n", order.namespace_name});
  return ShellLine("kubectl-lite", words);
}

client::Request RequestFor(const Order& order, client::Verb verb) {
  client::Request request{verb, order.target.resource->id, order.namespace_name, order.target.name};
  request.field_manager = kLearnerManager;
  return request;
}

client::Request PatchFor(const Order& order, BodyFormat format, const api::Json& body) {
  client::Request request = RequestFor(order, client::Verb::kPatch);
  request.format = format;
  request.body = api::JsonText(body);
  return request;
}

Result<> SendAndReport(const Order& order, client::Request request, std::string_view deed, Stage& stage,
                       Outcome& outcome) {
  outcome.warnings = SKIFF_TRY(stage.client.Do(std::move(request))).warnings;
  outcome.output = fmt::format("{}/{} {}", order.target.resource->singular, order.target.name, deed);
  return {};
}

// {"a": {"b": value}} for the keys a, b.
api::Json Nested(std::initializer_list<std::string_view> keys, api::Json value) {
  for (auto key = std::rbegin(keys); key != std::rend(keys); ++key) value = api::JsonObject{{*key, value}};
  return value;
}

std::string BareText(const api::Json& value) {
  return value.is_string() ? std::string(value.get_string()) : api::JsonText(value);
}

std::string ApplyCommand(const Order& order) {
  std::vector<std::string> words = {"apply", "--server-side", "-f", "-"};
  if (api::FlagAt(order.action, "force")) words.emplace_back("--force-conflicts");
  return fmt::format("{} <<'EOF'\n{}EOF", Namespaced(order, words), api::YamlText(*api::Find(order.action, "apply")));
}

Result<> DoApply(const Order& order, Stage& stage, Outcome& outcome) {
  client::Request request = PatchFor(order, BodyFormat::kApply, *api::Find(order.action, "apply"));
  request.field_manager = kApplyingManager;
  request.force = api::FlagAt(order.action, "force");
  return SendAndReport(order, std::move(request), "applied", stage, outcome);
}

std::string PatchCommand(const Order& order) {
  return Namespaced(order, {"patch", order.subject, "-p", api::JsonText(*api::Find(order.action, "with"))});
}

Result<> DoPatch(const Order& order, Stage& stage, Outcome& outcome) {
  const api::Json& patch = *api::Find(order.action, "with");
  return SendAndReport(order, PatchFor(order, BodyFormat::kStrategicPatch, patch), "patched", stage, outcome);
}

std::string AnnotateCommand(const Order& order) {
  std::vector<std::string> words = {"annotate", order.subject};
  for (const auto& [key, value] : api::Find(order.action, "with")->get_object()) {
    words.push_back(std::string(key) + (value.is_null() ? "-" : "=" + BareText(value)));
  }
  words.emplace_back("--overwrite");
  return Namespaced(order, words);
}

Result<> DoAnnotate(const Order& order, Stage& stage, Outcome& outcome) {
  api::JsonObject annotations = api::Find(order.action, "with")->get_object();
  for (auto& entry : annotations) {
    if (!entry.value().is_null()) entry.value() = BareText(entry.value());
  }
  const api::Json patch = Nested({"metadata", "annotations"}, annotations);
  return SendAndReport(order, PatchFor(order, BodyFormat::kMergePatch, patch), "annotated", stage, outcome);
}

std::string ScaleCommand(const Order& order) {
  return Namespaced(order,
                    {"scale", order.subject, fmt::format("--replicas={}", api::IntegerAt(order.action, "replicas"))});
}

Result<> DoScale(const Order& order, Stage& stage, Outcome& outcome) {
  const api::Json patch = Nested({"spec", "replicas"}, api::IntegerAt(order.action, "replicas"));
  client::Request request = PatchFor(order, BodyFormat::kMergePatch, patch);
  request.subresource = "scale";
  return SendAndReport(order, std::move(request), "scaled", stage, outcome);
}

std::string ShipCommand(const Order& order) {
  return Namespaced(order, {"set", "image", order.subject, order.Text("container") + "=" + order.Text("image")});
}

Result<api::Json> Fetch(const Order& order, Stage& stage) {
  const client::Response response = SKIFF_TRY(stage.client.Do(RequestFor(order, client::Verb::kGet)));
  return api::ToJson(order.target.resource->type, *response.object);
}

Result<> DoShip(const Order& order, Stage& stage, Outcome& outcome) {
  const std::string name = order.Text("container");
  const api::Json workload = SKIFF_TRY(Fetch(order, stage));
  const api::JsonArray& containers = api::ArrayAt(workload, "spec.template.spec.containers");
  const auto named = [&](const api::Json& container) { return api::TextAt(container, "name") == name; };
  if (std::none_of(containers.begin(), containers.end(), named)) {
    return Fail(Reason::kNotFound, "{} has no container named \"{}\"", order.subject, name);
  }
  api::JsonArray changed;
  changed.emplace_back(api::JsonObject{{"name", name}, {"image", order.Text("image")}});
  const api::Json patch = Nested({"spec", "template", "spec", "containers"}, changed);
  return SendAndReport(order, PatchFor(order, BodyFormat::kStrategicPatch, patch), "image updated", stage, outcome);
}

std::string DeleteCommand(const Order& order) { return Namespaced(order, {"delete", order.subject}); }

Result<> DoDelete(const Order& order, Stage& stage, Outcome& outcome) {
  return SendAndReport(order, RequestFor(order, client::Verb::kDelete), "deleted", stage, outcome);
}

std::string UndoCommand(const Order& order) {
  std::vector<std::string> words = {"rollout", "undo", order.subject, "--via=" + order.Text("via")};
  const int64_t revision = api::IntegerAt(order.action, "revision");
  if (revision != 0) words.push_back(fmt::format("--to-revision={}", revision));
  if (api::FlagAt(order.action, "lastHealthy")) words.emplace_back("--last-healthy");
  if (api::Find(order.action, "fromRevision")) {
    words.push_back(fmt::format("--from-revision={}", api::IntegerAt(order.action, "fromRevision")));
  }
  if (api::Find(order.action, "requestID")) words.push_back("--request-id=" + order.Text("requestID"));
  return Namespaced(order, words);
}

Result<> DoUndo(const Order& order, Stage& stage, Outcome& outcome) {
  const client::RollbackDesign design = SKIFF_TRY(client::RollbackDesignNamed(order.Text("via")));
  client::RollbackOrder rollback{.namespace_name = order.namespace_name,
                                 .name = order.target.name,
                                 .revision = api::IntegerAt(order.action, "revision"),
                                 .last_healthy = api::FlagAt(order.action, "lastHealthy"),
                                 .field_manager = kLearnerManager,
                                 .resource = order.target.resource->id,
                                 .request_id = order.Text("requestID")};
  if (api::Find(order.action, "fromRevision")) rollback.from_revision = api::IntegerAt(order.action, "fromRevision");
  const client::RollbackReceipt receipt = SKIFF_TRY(client::RequestRollback(stage.client, design, rollback));
  outcome.warnings = receipt.warnings;
  if (!receipt.pending) {
    outcome.output = order.subject + " rolled back";
    return {};
  }
  const Result<std::string> verdict = client::AwaitRollback(stage.client, receipt, After(2s));
  outcome.output = verdict.Is(Reason::kTimeout) ? "spec.rollbackTo is set, and the controller has yet to act on it"
                                                : SKIFF_TRY(verdict);
  return {};
}

std::string GetCommand(const Order& order) {
  return Namespaced(order, {"get", order.subject, "-o", fmt::format("jsonpath={{.{}}}", order.Text("field"))});
}

Result<> DoGet(const Order& order, Stage& stage, Outcome& outcome) {
  const api::Json object = SKIFF_TRY(Fetch(order, stage));
  if (const api::Json* value = api::Find(object, order.Text("field"))) outcome.output = BareText(*value);
  return {};
}

std::string NodeFaultCommand(const Order& order, const char* annotation) {
  return ShellLine("kubectl-lite", {"annotate", "node/" + order.subject, annotation, "--overwrite"});
}

Result<> SetNodeFault(const Order& order, const api::Json& fault, Stage& stage, Outcome& outcome) {
  const Order on_node{order.action, order.subject, {&api::ResourceOf<core::v1::Node>(), order.subject}, ""};
  const api::Json patch = Nested({"metadata", "annotations", "sim.skiff/fault"}, fault);
  return SendAndReport(on_node, PatchFor(on_node, BodyFormat::kMergePatch, patch), "annotated", stage, outcome);
}

std::string WatchCommand(const Order& order) {
  const api::ResourceId& id = order.target.resource->id;
  return ShellLine("kubectl", {"get", "--raw",
                               fmt::format("/{}/{}/namespaces/{}/{}?watch=1&timeoutSeconds=1&resourceVersion={}",
                                           id.group.empty() ? "api" : "apis", id.ApiVersion(), order.namespace_name,
                                           id.name, order.Text("from"))});
}

Result<> DoWatch(const Order& order, Stage& stage, Outcome& outcome) {
  client::Request request = RequestFor(order, client::Verb::kWatch);
  request.list.resource_version = order.Text("from");
  const std::unique_ptr<client::Watch> watch = SKIFF_TRY(stage.client.OpenWatch(std::move(request)));
  std::vector<std::string> lines;
  for (const Deadline end = After(1s); After(0s) < end;) {
    const std::vector<client::WatchEvent> events = SKIFF_TRY(watch->Next(end));
    for (const client::WatchEvent& event : events) {
      if (!event.object) continue;
      const api::MetaView object(*event.object);
      lines.push_back(fmt::format("{} {}, resourceVersion {}", client::EventTypeName(event.type), object.name(),
                                  object.resource_version()));
    }
  }
  outcome.output = fmt::format("{}", fmt::join(lines, "\n"));
  return {};
}

std::string ControlLine(const Order& order, const char* noun, const char* verb) {
  return ShellLine("kubectl-lite", {noun, verb, order.subject});
}

Result<> Announce(const Result<>& done, const Order& order, std::string_view deed, Outcome& outcome) {
  if (done.ok()) outcome.output = fmt::format("{} {}", order.subject, deed);
  return done;
}

Result<> DoStep(const Order& order, Stage& stage, Outcome& outcome) {
  const v1::StepResult step = SKIFF_TRY(stage.controls.Step(order.subject));
  outcome.output = step.key().empty() ? "no work is due" : "reconciled " + step.key();
  for (const v1::Action& action : step.actions()) {
    outcome.output += fmt::format("\n  {} {}: {}", action.verb(), action.resource(), action.reason());
    if (!action.error().empty()) outcome.output += fmt::format(" (refused: {})", action.error());
  }
  return {};
}

Result<> DoAdvance(const Order& order, Stage& stage, Outcome& outcome) {
  const Duration by = SKIFF_TRY(ParseDuration(order.subject));
  outcome.output = "the time is now " + SKIFF_TRY(stage.controls.Advance(by)).now();
  return {};
}

Result<> DoWebhook(const Order& order, Stage& stage, Outcome& outcome) {
  stage.webhook.reset();
  stage.webhook =
      SKIFF_TRY(Webhook::Start(stage.client, order.namespace_name, order.target.resource->id,
                               *api::Find(order.action, "jsonPatch"), api::IntegerAt(order.action, "times")));
  return Announce({}, order, "now pass through the lesson's webhook", outcome);
}

std::string FaultCommand(const Order& order) {
  return Namespaced(order, {"fault", "add", order.subject, "--verb=" + order.Text("verb"),
                            "--resource=" + order.Text("resource"), "--times=1"});
}

Result<> DoFault(const Order& order, Stage& stage, Outcome& outcome) {
  v1::Fault fault;
  fault.set_effect(order.subject);
  fault.set_verb(order.Text("verb"));
  fault.set_resource(order.Text("resource"));
  fault.set_namespace_(order.namespace_name);
  fault.set_times(1);
  return Announce(stage.controls.AddFault(fault), order, "will strike once", outcome);
}

std::string DrainCommand(const Order& order) {
  std::vector<std::string> words = {"drain", order.subject, "--ignore-daemonsets", "--timeout=1s"};
  if (api::FlagAt(order.action, "force")) words.insert(words.end(), {"--force", "--delete-emptydir-data"});
  return ShellLine("kubectl-lite", words);
}

Result<> DoDrain(const Order& order, Stage& stage, Outcome& outcome) {
  const bool force = api::FlagAt(order.action, "force");
  const auto report = [&](const std::string& line) { outcome.output += (outcome.output.empty() ? "" : "\n") + line; };
  return client::Drain(stage.client, {order.subject, true, force, force, After(1s), report});
}

Result<Workbench*> WorkbenchOf(const Stage& stage) {
  if (!stage.workbench) return Fail(Reason::kForbidden, "only a lesson can do this");
  return stage.workbench.get();
}

Result<> DoShow(const Order& order, Stage& stage, Outcome& outcome) {
  const Workbench* workbench = SKIFF_TRY(WorkbenchOf(stage));
  outcome.output = Trim(SKIFF_TRY(workbench->Read(order.subject)));
  return {};
}

Result<> DoCopy(const Order& order, Stage& stage, Outcome& /*outcome*/) {
  return SKIFF_TRY(WorkbenchOf(stage))->Copy(order.subject, order.Text("to"));
}

Result<> DoExplore(const Order& order, Stage& stage, Outcome& /*outcome*/) {
  return SKIFF_TRY(WorkbenchOf(stage))->StartExploring(order.subject, order.Text("faults"));
}

Result<> CheckFiles(const api::Json& action, const std::string& path) {
  for (const char* field : {"show", "copy", "to", "explore"}) {
    if (api::Find(action, field)) SKIFF_TRY(Workbench::CheckFile(api::TextAt(action, field), Below(path, field)));
  }
  return {};
}

template <typename Parse>
Result<> CheckParses(const api::Json& action, const std::string& path, std::string_view field, const Parse& parse) {
  const std::string_view text = api::TextAt(action, field);
  const auto parsed = parse(text);
  return parsed.ok() || HasVariable(text) ? Result<>() : Mistake(Below(path, field), parsed.error().message);
}

}  // namespace

const std::vector<Verb>& Verbs() {
  using enum Verb::Subject;
  static const std::vector<Verb> kVerbs = {
      {"apply", kManifest, {{"force", Form::kFlag}}, ApplyCommand, DoApply},
      {"patch", kObject, {{"with", Form::kMap, true}}, PatchCommand, DoPatch},
      {"annotate", kObject, {{"with", Form::kMap, true}}, AnnotateCommand, DoAnnotate},
      {"scale", kObject, {{"replicas", Form::kCount, true}}, ScaleCommand, DoScale},
      {"ship", kWorkload, {{"container", Form::kText, true}, {"image", Form::kText, true}}, ShipCommand, DoShip},
      {"undo",
       kWorkload,
       {{"via", Form::kText, true},
        {"revision", Form::kCount},
        {"lastHealthy", Form::kFlag},
        {"fromRevision", Form::kCount},
        {"requestID"}},
       UndoCommand,
       DoUndo,
       [](const api::Json& action, const std::string& path) {
         return CheckParses(action, path, "via", client::RollbackDesignNamed);
       }},
      {"delete", kObject, {}, DeleteCommand, DoDelete},
      {"fail",
       kWord,
       {},
       [](const Order& order) { return NodeFaultCommand(order, "sim.skiff/fault=down"); },
       [](const Order& order, Stage& stage, Outcome& outcome) { return SetNodeFault(order, "down", stage, outcome); }},
      {"recover",
       kWord,
       {},
       [](const Order& order) { return NodeFaultCommand(order, "sim.skiff/fault-"); },
       [](const Order& order, Stage& stage, Outcome& outcome) { return SetNodeFault(order, nullptr, stage, outcome); }},
      {"get", kObject, {{"field", Form::kText, true}}, GetCommand, DoGet},
      {"watch", kResource, {{"from", Form::kText, true}}, WatchCommand, DoWatch},
      {"pause",
       kWord,
       {},
       [](const Order& order) { return ControlLine(order, "controller", "pause"); },
       [](const Order& order, Stage& stage, Outcome& outcome) {
         return Announce(stage.controls.Pause(order.subject), order, "paused", outcome);
       }},
      {"resume",
       kWord,
       {},
       [](const Order& order) { return ControlLine(order, "controller", "resume"); },
       [](const Order& order, Stage& stage, Outcome& outcome) {
         return Announce(stage.controls.Resume(order.subject), order, "resumed", outcome);
       }},
      {"step", kWord, {}, [](const Order& order) { return ControlLine(order, "controller", "step"); }, DoStep},
      {"advance",
       kWord,
       {},
       [](const Order& order) { return ControlLine(order, "clock", "advance"); },
       DoAdvance,
       [](const api::Json& action, const std::string& path) {
         return CheckParses(action, path, "advance", ParseDuration);
       }},
      {"snapshot",
       kWord,
       {},
       [](const Order& order) { return ControlLine(order, "snapshot", "save"); },
       [](const Order& order, Stage& stage, Outcome& outcome) {
         return Announce(stage.controls.SaveSnapshot(order.subject), order, "saved", outcome);
       }},
      {"restore",
       kWord,
       {},
       [](const Order& order) { return ControlLine(order, "snapshot", "restore"); },
       [](const Order& order, Stage& stage, Outcome& outcome) {
         return Announce(stage.controls.RestoreSnapshot(order.subject), order, "restored", outcome);
       }},
      {"webhook",
       kResource,
       {{"jsonPatch", Form::kList, true}, {"times", Form::kCount, true}},
       [](const Order&) { return std::string("# The lesson serves this webhook itself."); },
       DoWebhook},
      {"fault", kWord, {{"verb", Form::kText, true}, {"resource", Form::kText, true}}, FaultCommand, DoFault},
      {"drain", kWord, {{"force", Form::kFlag}}, DrainCommand, DoDrain},
      {"cordon",
       kWord,
       {},
       [](const Order& order) { return ShellLine("kubectl-lite", {"cordon", order.subject}); },
       [](const Order& order, Stage& stage, Outcome& outcome) {
         return Announce(client::SetCordon(stage.client, order.subject, true), order, "cordoned", outcome);
       }},
      {"uncordon",
       kWord,
       {},
       [](const Order& order) { return ShellLine("kubectl-lite", {"uncordon", order.subject}); },
       [](const Order& order, Stage& stage, Outcome& outcome) {
         return Announce(client::SetCordon(stage.client, order.subject, false), order, "uncordoned", outcome);
       }},
      {"show", kWord, {}, [](const Order& order) { return ShellLine("cat", {order.subject}); }, DoShow, CheckFiles},
      {"copy",
       kWord,
       {{"to", Form::kText, true}},
       [](const Order& order) { return ShellLine("cp", {order.subject, order.Text("to")}); },
       DoCopy,
       CheckFiles},
      {"explore",
       kWord,
       {{"faults", Form::kText, true}},
       [](const Order& order) {
         return ShellLine("skiff", Workbench::ExploreArguments(order.subject, order.Text("faults")));
       },
       DoExplore,
       CheckFiles},
  };
  return kVerbs;
}

}  // namespace skiff::lessons
