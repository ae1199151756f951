#include <set>

#include "base/version.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/completion.h"
#include "kubectl-lite/output.h"
#include "lessons/hold.h"
#include "lessons/terminal.h"

namespace skiff::lite {
namespace {

Result<> RunLearn(Session& session) {
  const Arguments& arguments = session.arguments();
  const Environment& environment = session.environment();
  const lessons::TerminalOptions options{arguments.operands.empty() ? "" : arguments.operands[0],
                                         arguments.Text("lessons"), arguments.On("play"), environment.color};
  if (options.lesson.empty()) {
    // The list needs no cluster, but shows the learner's progress if there is one.
    lessons::Records records;
    if (session.Connect().ok())
      records = lessons::ClearUpAbandonedLessons(session.client(), session.controls()).value_or({});
    return lessons::ListLessons(options, records, environment.out);
  }
  SKIFF_TRY(session.Connect());
  return lessons::RunInTerminal(options, session.client(), session.controls(), environment.in, environment.out);
}

Result<> RunApiResources(Session& session) {
  SKIFF_TRY(session.Connect());
  Grid grid;
  if (!session.arguments().On("no-headers")) grid.Add({"NAME", "SHORTNAMES", "APIVERSION", "NAMESPACED", "KIND"});
  std::set<std::string> listed;
  for (const api::Resource* resource : SKIFF_TRY(session.Discover())) {
    if (!listed.insert(resource->id.Qualified()).second) continue;
    grid.Add({resource->id.name, fmt::format("{}", fmt::join(resource->short_names, ",")), resource->id.ApiVersion(),
              resource->namespaced ? "true" : "false", resource->type.kind});
  }
  session.Write(grid.Take());
  return {};
}

Result<> RunCompletion(Session& session) {
  session.Write(SKIFF_TRY(CompletionScript(session.arguments().operands[0])));
  return {};
}

Result<> RunVersion(Session& session) {
  session.Print("kubectl-lite {}\n", kVersion);
  return {};
}

}  // namespace

void AddAboutCommands(std::vector<Command>& commands) {
  commands.push_back({"learn",
                      "[LESSON]",
                      "List the lessons, or take one",
                      RunLearn,
                      0,
                      1,
                      {{"lessons", 0, "FOLDER", "Your own lessons, beside the built-in ones"},
                       {"play", 0, "", "Start over, and do every step without asking"}}});
  commands.push_back(
      {"api-resources", "", "List the types that the server has", RunApiResources, 0, 0, {kNoHeadersFlag}});
  commands.push_back({"completion", "bash|zsh|fish", "Print a shell's completion script", RunCompletion, 1, 1});
  commands.push_back({"version", "", "Print this program's version", RunVersion});
}

}  // namespace skiff::lite
