#include "client/drain.h"

#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/session.h"

namespace skiff::lite {
namespace {

// "node-1" or "node/node-1".
std::string NodeOperand(const Session& session) {
  const std::string& word = session.arguments().operands[0];
  const auto [type, name] = Cut(word, '/');
  return type == "node" || type == "nodes" || type == "no" ? std::string(name) : word;
}

Result<> RunCordon(Session& session, bool cordoned) {
  SKIFF_TRY(session.Connect());
  SKIFF_TRY(FromServer(client::SetCordon(session.client(), NodeOperand(session), cordoned)));
  session.Print("node/{} {}\n", NodeOperand(session), cordoned ? "cordoned" : "uncordoned");
  return {};
}

Result<> RunDrain(Session& session) {
  const Arguments& arguments = session.arguments();
  const Deadline deadline = SKIFF_TRY(arguments.Timeout());
  SKIFF_TRY(session.Connect());
  return client::Drain(session.client(),
                       {.node = NodeOperand(session),
                        .ignore_daemon_sets = arguments.On("ignore-daemonsets"),
                        .force = arguments.On("force"),
                        .delete_empty_dir_data = arguments.On("delete-emptydir-data"),
                        .deadline = deadline,
                        .report = [&](const std::string& line) { session.Print("{}\n", Printable(line)); }});
}

}  // namespace

void AddDrainCommands(std::vector<Command>& commands) {
  commands.push_back(
      {"cordon", "NODE", "Keep new pods off a node", [](Session& session) { return RunCordon(session, true); }, 1, 1});
  commands.push_back({"uncordon", "NODE", "Let a node take pods again",
                      [](Session& session) { return RunCordon(session, false); }, 1, 1});
  commands.push_back({"drain",
                      "NODE",
                      "Cordon a node, and evict its pods as their budgets allow",
                      RunDrain,
                      1,
                      1,
                      {{"ignore-daemonsets", 0, "", "Leave the pods of DaemonSets there"},
                       {"force", 0, "", "Also evict pods that have no controller"},
                       {"delete-emptydir-data", 0, "", "Also evict pods that have an emptyDir volume"},
                       kTimeoutFlag}});
}

}  // namespace skiff::lite
