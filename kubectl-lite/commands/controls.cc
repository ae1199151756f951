#include "api/codec.h"
#include "api/text/yaml.h"
#include "base/text.h"
#include "client/fault_warning.h"
#include "client/least_role.h"
#include "client/timeline.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {
namespace {

constexpr Flag kSettleTimeoutFlag{"timeout", 0, "DURATION",
                                  "How long controllers may stay busy, in real time; 10s by default"};
constexpr Flag kControlOutputFlag{"output", 'o', "yaml|json|jsonpath=", "Print as"};
constexpr Flag kVerboseFlag{"verbose", 'v', "", "Add Events, resource versions and every changed field"};

Result<client::Controls*> ControlsOf(Session& session) {
  SKIFF_TRY(session.Connect());
  return &session.controls();
}

Result<v1::ControlState> ControlStateOf(Session& session) {
  return FromServer(SKIFF_TRY(ControlsOf(session))->State());
}

// The message as --output says, or else the text.
Result<> PrintControlReply(Session& session, const api::Message& message, std::string_view text) {
  if (session.arguments().Has("output"))
    return PrintJson(session, api::ToJson(api::TypeOf(message), api::Encode(message)));
  session.Write(text);
  return {};
}

Result<Duration> SettleTimeoutOf(const Session& session) {
  return SKIFF_TRY(session.arguments().Span("timeout")).value_or(client::kDefaultSettleTimeout);
}

Result<> RunSettle(Session& session) {
  const Duration timeout = SKIFF_TRY(SettleTimeoutOf(session));
  const std::optional<Duration> quiet = SKIFF_TRY(session.arguments().Span("quiet"));
  const std::string user = session.arguments().Text("user");
  if (quiet && user.empty()) return Misuse("--quiet needs --user");
  client::Controls* controls = SKIFF_TRY(ControlsOf(session));
  SKIFF_TRY(FromServer(user.empty() ? controls->Settle(timeout)
                                    : controls->SettleUser(user, quiet.value_or(client::kDefaultQuiet), timeout)));
  session.Write("settled\n");
  return {};
}

Result<> PrintRequests(Session& session, const v1::Requests& requests) {
  Grid grid;
  if (!requests.items().empty()) grid.Add({"TIME", "USER", "VERB", "RESOURCE", "NAMESPACE", "NAME", "CODE"});
  for (const v1::RequestItem& item : requests.items()) {
    grid.Add({item.time(), item.user(), item.verb(),
              item.resource() + (item.subresource().empty() ? "" : "/" + item.subresource()), item.namespace_(),
              item.name(), std::to_string(item.code())});
  }
  if (requests.truncated()) session.Warn("of the earliest requests, only the last of each verb and resource is left");
  return PrintControlReply(session, requests, grid.Take());
}

Result<> RunRequests(Session& session) {
  const Arguments& arguments = session.arguments();
  v1::RequestsRequest request;
  request.set_user(arguments.Text("user"));
  request.set_since(arguments.Text("since"));
  if (arguments.On("as-role") && request.user().empty()) return Misuse("--as-role needs --user");
  const v1::Requests requests = SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->Requests(request)));
  if (requests.items().empty()) session.Inform("No requests found");
  if (!arguments.On("as-role")) return PrintRequests(session, requests);

  std::string name = request.user();
  std::ranges::replace_if(name, [](char character) { return character == '/' || character == '%'; }, '-');
  const api::Json role = client::LeastClusterRole(name, requests);
  if (arguments.Has("output")) return PrintJson(session, role);
  session.WriteForeign(api::YamlText(role));
  return {};
}

Result<> PrintClock(Session& session, const v1::ClockState& clock) {
  return PrintControlReply(session, clock, fmt::format("{} ({})\n", clock.now(), clock.mode()));
}

Result<> RunClock(Session& session) { return PrintClock(session, SKIFF_TRY(ControlStateOf(session)).clock()); }

Result<> RunClockAdvance(Session& session) {
  const Duration by = SKIFF_TRY(ParseDuration(session.arguments().operands[0]));
  const Duration timeout = SKIFF_TRY(SettleTimeoutOf(session));
  return PrintClock(session, SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->Advance(by, timeout))));
}

Result<> RunControllerList(Session& session) {
  const v1::ControlState state = SKIFF_TRY(ControlStateOf(session));
  Grid grid;
  grid.Add({"NAME", "STATE", "DUE"});
  for (const v1::ControllerState& controller : state.controllers()) {
    grid.Add({controller.name(), controller.paused() ? "paused" : "running", std::to_string(controller.due())});
  }
  session.Write(grid.Take());
  return {};
}

Result<> RunControllerStep(Session& session) {
  const std::string& name = session.arguments().operands[0];
  const v1::StepResult step = SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->Step(name)));
  std::string text = step.key().empty() ? fmt::format("{} has no work that is due\n", name)
                                        : Printable(fmt::format("{} reconciled {}{}", name, step.key(),
                                                                step.actions().empty() ? ": nothing to do" : "")) +
                                              "\n";
  for (const v1::Action& action : step.actions()) {
    std::string line = fmt::format("  {} {}/{}", action.verb(), action.resource(), action.name());
    if (!action.subresource().empty()) line += "/" + action.subresource();
    if (!action.reason().empty()) line += ": " + action.reason();
    if (!action.error().empty()) line += fmt::format(" (refused: {})", action.error());
    text += Printable(line) + "\n";
  }
  return PrintControlReply(session, step, text);
}

Result<> ControlNamed(Session& session, Result<> (client::Controls::*control)(const std::string&),
                      std::string_view outcome) {
  client::Controls* controls = SKIFF_TRY(ControlsOf(session));
  const std::string_view subject = Cut(session.arguments().command->name, ' ').first;
  for (const std::string& name : session.arguments().operands) {
    SKIFF_TRY(FromServer((controls->*control)(name)));
    session.Print("{} \"{}\" {}\n", subject, Printable(name), outcome);
  }
  return {};
}

Result<> RunSnapshotList(Session& session) {
  const v1::ControlState state = SKIFF_TRY(ControlStateOf(session));
  for (const std::string& name : state.snapshots()) session.Print("{}\n", Printable(name));
  if (state.snapshots().empty()) session.Inform("No snapshots found");
  return {};
}

Result<> RunFaultAdd(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.operands.empty() != arguments.Has("effect"))
    return Misuse("name one effect: conflict, error, lost-reply, delay, throttle, end-watch, expire-watch or lag");
  v1::Fault fault;
  fault.set_effect(arguments.operands.empty() ? arguments.Text("effect") : arguments.operands[0]);
  fault.set_verb(arguments.Text("verb"));
  fault.set_resource(arguments.Text("resource"));
  fault.set_namespace_(arguments.Text("namespace"));
  fault.set_name(arguments.Text("name"));
  fault.set_after(SKIFF_TRY(arguments.Count("after")).value_or(0));
  fault.set_user(arguments.Text("user"));
  fault.set_delay(arguments.Text("delay"));
  fault.set_times(SKIFF_TRY(arguments.Count("times")).value_or(0));
  SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->AddFault(fault)));
  const std::vector<api::Resource> served = SKIFF_TRY(FromServer(session.client().Discover()));
  if (const auto warning = client::UnservedResourceWarning(fault, served)) session.Warn(*warning);
  session.Print("fault \"{}\" added\n", fault.effect());
  return {};
}

Result<> RunFaultList(Session& session) {
  const v1::ControlState state = SKIFF_TRY(ControlStateOf(session));
  const auto or_any = [](const std::string& text) { return text.empty() ? "*" : text; };
  Grid grid;
  if (state.faults().empty()) {
    session.Inform("No faults found");
  } else {
    grid.Add({"EFFECT", "VERB", "RESOURCE", "NAMESPACE", "USER", "TIMES", "NAME", "AFTER"});
  }
  for (const v1::Fault& fault : state.faults()) {
    grid.Add({fault.effect(), or_any(fault.verb()), or_any(fault.resource()), or_any(fault.namespace_()),
              or_any(fault.user()), fault.times() == 0 ? "always" : std::to_string(fault.times()), or_any(fault.name()),
              std::to_string(fault.after())});
  }
  session.Write(grid.Take());
  return {};
}

Result<> RunFaultClear(Session& session) {
  SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->ClearFaults()));
  session.Write("faults cleared\n");
  return {};
}

Result<> PrintTimeline(Session& session, const v1::History& history) {
  const client::TimelineOptions options{session.arguments().On("verbose"), session.scope().empty(),
                                        session.environment().color};
  return PrintControlReply(session, history, client::FormatTimeline(history, options));
}

Result<> RunHistory(Session& session) {
  client::Controls* controls = SKIFF_TRY(ControlsOf(session));
  v1::HistoryRequest request;
  request.set_namespace_(session.scope());
  request.set_since(session.arguments().Text("since"));
  while (true) {
    const v1::History history = SKIFF_TRY(FromServer(controls->History(request)));
    if (request.wait().empty() || !history.items().empty()) SKIFF_TRY(PrintTimeline(session, history));
    if (!session.arguments().On("watch")) return {};
    request.set_since(history.resource_version());
    request.set_wait("30s");
  }
}

Result<> RunWhy(Session& session) {
  const std::vector<Target> targets = SKIFF_TRY(ReadTargets(session, session.arguments().operands));
  const Target& target = targets.front();
  if (targets.size() > 1 || target.name.empty()) return Misuse("name one object, such as deployment/web");
  v1::HistoryRequest request;
  request.set_namespace_(target.namespace_name);
  request.set_since(session.arguments().Text("since"));
  const v1::History lineage = client::Lineage(SKIFF_TRY(FromServer(session.controls().History(request))),
                                              target.resource->type.kind, target.name);
  if (lineage.items().empty()) {
    SKIFF_TRY(Fetch(session, target));
    session.Inform("The history has no writes to it. It reaches back only to when the server started.");
  }
  return PrintTimeline(session, lineage);
}

}  // namespace

void AddControlCommands(std::vector<Command>& commands) {
  using client::Controls;
  constexpr Flag kSince{"since", 0, "VERSION", "Only writes after this resource version"};
  const auto named = [](std::string_view name, std::string_view summary, Operands operands, Result<> (*run)(Session&)) {
    return Command{name, "NAME...", summary, run, 1, kAnyNumber, {}, operands};
  };
  const std::vector<Command> added = {
      {"why",
       "TYPE/NAME",
       "Show who wrote what to an object and all that it owns, and why",
       RunWhy,
       1,
       2,
       {kSince, kVerboseFlag, kControlOutputFlag},
       Operands::kObjects},
      {"history",
       "",
       "Show every write in a namespace",
       RunHistory,
       0,
       0,
       {kSince, {"watch", 'w', "", "Go on to print new writes"}, kVerboseFlag, kAllNamespacesFlag, kControlOutputFlag}},
      {"settle",
       "",
       "Wait until no controller has work that is due",
       RunSettle,
       0,
       0,
       {kSettleTimeoutFlag,
        {"user", 0, "NAME", "Also until this user has been sent every event, and has gone quiet"},
        {"quiet", 0, "DURATION", "For how long the user must make no request; 200ms by default"}}},
      {"requests",
       "",
       "Show the latest requests, reads and refusals too",
       RunRequests,
       0,
       0,
       {{"user", 0, "NAME", "Only this user's"},
        {"since", 0, "TIME", "Only those after the one that has this time"},
        {"as-role", 0, "", "Print the least ClusterRole that allows them"},
        kControlOutputFlag}},
      {"clock", "", "Show the cluster's time", RunClock, 0, 0, {kControlOutputFlag}},
      {"clock advance",
       "DURATION",
       "Move the cluster's time on, settling at each deadline",
       RunClockAdvance,
       1,
       1,
       {kSettleTimeoutFlag, kControlOutputFlag}},
      {"controller list", "", "List the controllers", RunControllerList},
      named("controller pause", "Stop a controller from acting", Operands::kControllers,
            [](Session& s) { return ControlNamed(s, &Controls::Pause, "paused"); }),
      named("controller resume", "Let a paused controller go on", Operands::kControllers,
            [](Session& s) { return ControlNamed(s, &Controls::Resume, "resumed"); }),
      {"controller step",
       "NAME",
       "Have a paused controller reconcile one key",
       RunControllerStep,
       1,
       1,
       {kControlOutputFlag},
       Operands::kControllers},
      {"snapshot list", "", "List the snapshots", RunSnapshotList},
      named("snapshot save", "Remember every object as it is", Operands::kOther,
            [](Session& s) { return ControlNamed(s, &Controls::SaveSnapshot, "saved"); }),
      named("snapshot restore", "Put every object back", Operands::kSnapshots,
            [](Session& s) { return ControlNamed(s, &Controls::RestoreSnapshot, "restored"); }),
      named("snapshot delete", "Forget a snapshot", Operands::kSnapshots,
            [](Session& s) { return ControlNamed(s, &Controls::DeleteSnapshot, "deleted"); }),
      {"fault list", "", "List the faults that are in force", RunFaultList},
      {"fault add",
       "EFFECT",
       "Inject a conflict, error, lost-reply, delay, throttle, end-watch, expire-watch or lag",
       RunFaultAdd,
       0,
       1,
       {{"effect", 0, "EFFECT", "In place of the argument"},
        {"verb", 0, "VERB", "Only this verb, as RBAC spells it"},
        {"resource", 0, "RESOURCE", "Only this resource, such as deployments/scale"},
        {"name", 0, "NAME", "Only the object of this name"},
        {"after", 0, "COUNT", "Let this many pass first"},
        {"user", 0, "TEXT", "Only users whose name contains this"},
        {"times", 0, "COUNT", "Only so often; by default until cleared"},
        {"delay", 0, "DURATION", "How long a delay, lag or throttle is; 1s by default"}}},
      {"fault clear", "", "Remove every fault", RunFaultClear},
  };
  commands.insert(commands.end(), added.begin(), added.end());
}

}  // namespace skiff::lite
