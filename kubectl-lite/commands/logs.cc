#include <algorithm>

#include "api/codec.h"
#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/pod_list.h"

namespace skiff::lite {
namespace {

using core::v1::Pod;

struct LogSource {
  std::string pod;
  std::string container;
};

Result<std::vector<Pod>> PodsLabelled(Session& session, const std::string& selector) {
  return ListPods(session, session.namespace_name(), {.label_selector = selector});
}

bool IsLivelier(const Pod& a, const Pod& b) {
  const auto rank = [](const Pod& pod) {
    const auto& statuses = pod.status().container_statuses();
    const bool ready = std::all_of(statuses.begin(), statuses.end(), [](const auto& status) { return status.ready(); });
    return std::tuple(!pod.metadata().has_deletion_timestamp(), pod.status().phase() == "Running", ready);
  };
  return rank(a) > rank(b);
}

Result<std::vector<Pod>> PodsToLog(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.operands.empty() != arguments.Has("selector")) return Misuse("name a pod, or else give --selector");
  SKIFF_TRY(session.Connect());
  if (arguments.Has("selector")) return PodsLabelled(session, arguments.Text("selector"));

  const std::string& word = arguments.operands[0];
  const Target target =
      SKIFF_TRY(ReadTargets(session, {word.find('/') == std::string::npos ? "pod/" + word : word})).front();
  const Object object = SKIFF_TRY(Fetch(session, target)).front();
  if (target.resource->id == api::ResourceOf<Pod>().id) return std::vector{api::Decode<Pod>(*object.bytes)};
  const std::vector<Pod> pods = SKIFF_TRY(PodsLabelled(session, SKIFF_TRY(PodSelectorOf(object))));
  if (pods.empty()) return Fail(Reason::kNotFound, "{} has no pods", object.Name());
  const Pod& chosen = *std::min_element(pods.begin(), pods.end(), IsLivelier);
  if (pods.size() > 1)
    session.Inform(fmt::format("Found {} pods, using pod/{}", pods.size(), chosen.metadata().name()));
  return std::vector{chosen};
}

void AddLogSources(Session& session, const Pod& pod, std::vector<LogSource>& sources) {
  const Arguments& arguments = session.arguments();
  std::vector<std::string> names;
  for (const auto& container : pod.spec().init_containers()) names.push_back(container.name());
  for (const auto& container : pod.spec().containers()) names.push_back(container.name());
  if (!arguments.On("all-containers")) {
    const std::string_view preferred =
        api::ValueOf(pod.metadata().annotations(), "kubectl.kubernetes.io/default-container");
    std::string name = arguments.operands.size() > 1 ? arguments.operands[1] : arguments.Text("container", preferred);
    if (name.empty() && !pod.spec().containers().empty()) {
      name = pod.spec().containers(0).name();
      if (names.size() > 1)
        session.Inform(fmt::format("Defaulted container \"{}\" out of: {}", name, fmt::join(names, ", ")));
    }
    names = {name};
  }
  for (const std::string& name : names) sources.push_back({pod.metadata().name(), name});
}

Result<client::LogOptions> ReadLogOptions(const Arguments& arguments) {
  client::LogOptions options{"", arguments.On("follow"), arguments.On("previous"), arguments.On("timestamps")};
  constexpr int kTailWithSelector = 10;
  if (arguments.Text("tail") != "-1") options.tail_lines = SKIFF_TRY(arguments.Count("tail"));
  if (arguments.Has("selector") && !arguments.Has("tail")) options.tail_lines = kTailWithSelector;
  if (const std::optional<Duration> since = SKIFF_TRY(arguments.Span("since"))) {
    options.since_seconds = std::chrono::ceil<std::chrono::seconds>(*since).count();
  }
  return options;
}

// Where several logs are merged or prefixed, only whole lines are written.
Result<> CopyLog(Session& session, const LogSource& source, client::LogOptions options, bool by_lines) {
  options.container = source.container;
  const std::unique_ptr<client::LogStream> log =
      SKIFF_TRY(FromServer(session.client().OpenLog(session.namespace_name(), source.pod, options)));
  const std::string prefix =
      session.arguments().On("prefix") ? fmt::format("[pod/{}/{}] ", source.pod, source.container) : "";
  std::string pending;
  while (true) {
    const std::string chunk = SKIFF_TRY(FromServer(log->Read()));
    if (chunk.empty()) break;
    if (!by_lines) {
      session.WriteForeign(chunk);
      continue;
    }
    pending += chunk;
    const std::vector<std::string_view> lines = Split(pending, '\n');
    for (size_t i = 0; i + 1 < lines.size(); ++i) session.WriteForeign(fmt::format("{}{}\n", prefix, lines[i]));
    pending = std::string(lines.back());
  }
  if (!pending.empty()) session.WriteForeign(prefix + pending + "\n");
  return {};
}

Result<> RunLogs(Session& session) {
  const client::LogOptions options = SKIFF_TRY(ReadLogOptions(session.arguments()));
  std::vector<LogSource> sources;
  for (const Pod& pod : SKIFF_TRY(PodsToLog(session))) AddLogSources(session, pod, sources);
  if (sources.empty()) ReportNothingFound(session, api::ResourceOf<Pod>());
  const bool by_lines = sources.size() > 1 || session.arguments().On("prefix");
  // The fibers of one loop take turns, so they can share the session.
  Loop loop;
  loop.Spawn([&] {
    ForEachConcurrently(sources.size(), options.follow ? sources.size() : 1,
                        [&](size_t i) { session.ReportIfFailed(CopyLog(session, sources[i], options, by_lines)); });
  });
  return {};
}

}  // namespace

void AddLogsCommand(std::vector<Command>& commands) {
  commands.push_back({"logs",
                      "POD [CONTAINER] | TYPE/NAME",
                      "Print a container's log",
                      RunLogs,
                      0,
                      2,
                      {{"container", 'c', "NAME", "Which container"},
                       {"all-containers", 0, "", "Every container"},
                       {"follow", 'f', "", "Go on to print new lines"},
                       {"previous", 'p', "", "From before the container last restarted"},
                       {"tail", 0, "LINES", "Only the last lines; 10 with a selector, and -1 for all"},
                       {"since", 0, "DURATION", "Only lines newer than this"},
                       {"timestamps", 0, "", "Start each line with its time"},
                       {"prefix", 0, "", "Start each line with its pod and container"},
                       kSelectorFlag},
                      Operands::kPods});
}

}  // namespace skiff::lite
