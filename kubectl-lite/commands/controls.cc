#include "api/codec.h"
#include "base/text.h"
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
  SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->Settle(timeout)));
  session.Write("settled\n");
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
    return Misuse("name one effect: conflict, error, lost-reply, delay or end-watch");
  v1::Fault fault;
  fault.set_effect(arguments.operands.empty() ? arguments.Text("effect") : arguments.operands[0]);
  fault.set_verb(arguments.Text("verb"));
  fault.set_resource(arguments.Text("resource"));
  fault.set_namespace_(arguments.Text("namespace"));
  fault.set_user(arguments.Text("user"));
  fault.set_delay(arguments.Text("delay"));
  fault.set_times(SKIFF_TRY(arguments.Count("times")).value_or(0));
  SKIFF_TRY(FromServer(SKIFF_TRY(ControlsOf(session))->AddFault(fault)));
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
    grid.Add({"EFFECT", "VERB", "RESOURCE", "NAMESPACE", "USER", "TIMES"});
  }
  for (const v1::Fault& fault : state.faults()) {
    grid.Add({fault.effect(), or_any(fault.verb()), or_any(fault.resource()), or_any(fault.namespace_()),
              or_any(fault.user()), fault.times() == 0 ? "always" : std::to_string(fault.times())});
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
      {"settle", "", "Wait until no controller has work that is due", RunSettle, 0, 0, {kSettleTimeoutFlag}},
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
       "Make requests meet a conflict, error, lost-reply, delay or end-watch",
       RunFaultAdd,
       0,
       1,
       {{"effect", 0, "EFFECT", "In place of the argument"},
        {"verb", 0, "VERB", "Only this verb, as RBAC spells it"},
        {"resource", 0, "RESOURCE", "Only this resource, such as deployments/scale"},
        {"user", 0, "TEXT", "Only users whose name contains this"},
        {"times", 0, "COUNT", "Only so often; by default until cleared"},
        {"delay", 0, "DURATION", "How long a delay is; 1s by default"}}},
      {"fault clear", "", "Remove every fault", RunFaultClear},
  };
  commands.insert(commands.end(), added.begin(), added.end());
}

}  // namespace skiff::lite
