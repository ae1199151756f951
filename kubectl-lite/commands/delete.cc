#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/merged_watch.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {
namespace {

Result<meta::v1::DeleteOptions> ReadDeleteOptions(const Arguments& arguments) {
  meta::v1::DeleteOptions options;
  const std::string cascade = arguments.Text("cascade", "background");
  options.set_propagation_policy(cascade == "orphan"       ? "Orphan"
                                 : cascade == "foreground" ? "Foreground"
                                                           : "Background");
  std::optional<int32_t> grace;
  if (arguments.Text("grace-period") != "-1") grace = SKIFF_TRY(arguments.Count("grace-period"));
  if (arguments.On("force")) {
    if (grace > 0) return Misuse("--force leaves no grace period; drop one of the two flags");
    options.set_grace_period_seconds(0);
  } else if (grace || arguments.On("now")) {
    options.set_grace_period_seconds(std::max(grace.value_or(1), 1));  // Only --force skips the node's confirmation.
  }
  return options;
}

// An object of the same name with another UID is not the one that was deleted.
Result<> AwaitRemoval(Session& session, const Object& object, Deadline deadline) {
  const Target target = object.AsTarget();
  const client::Response list = SKIFF_TRY(session.Do(target.Matching(client::Verb::kList, session.arguments())));
  if (list.items.empty() || api::MetaView(*list.items[0]).uid() != object.meta().uid()) return {};
  client::Request request = target.Matching(client::Verb::kWatch, session.arguments());
  request.list.resource_version = std::to_string(list.revision);
  MergedWatch watch(session.client(), {request});
  Bytes latest = list.items[0];
  while (true) {
    const std::vector<MergedWatch::Event> events = SKIFF_TRY(watch.Next(deadline));
    if (events.empty()) break;
    for (const MergedWatch::Event& event : events) {
      if (event.type == client::EventType::kDeleted) return {};
      latest = event.object;
    }
  }
  const meta::v1::ObjectMeta metadata = api::MetaView(*latest).Decode();
  const std::string held = metadata.finalizers().empty()
                               ? ""
                               : fmt::format("; its finalizers are {}", fmt::join(metadata.finalizers(), ", "));
  return Fail(Reason::kTimeout, "timed out waiting for {} to go{}", object.Name(), held);
}

void AnnounceDeletion(Session& session, const Object& object) {
  if (session.arguments().Has("output")) return session.Print("{}\n", object.Name());
  const api::MetaView metadata = object.meta();
  const std::string where =
      object.resource->namespaced ? fmt::format(" from {} namespace", metadata.namespace_name()) : "";
  session.Print("{} \"{}\" {}deleted{}{}\n", QualifiedKind(*object.resource), Printable(metadata.name()),
                session.arguments().On("force") ? "force " : "", where, DryRunSuffix(session));
}

Result<> RunDelete(Session& session) {
  const Arguments& arguments = session.arguments();
  const meta::v1::DeleteOptions options = SKIFF_TRY(ReadDeleteOptions(arguments));
  const Deadline deadline = SKIFF_TRY(arguments.Timeout());
  const std::vector<Target> targets = SKIFF_TRY(ReadDefiniteTargets(session, arguments.operands));
  std::vector<Object> deleted;
  const size_t found = ForEachObject(session, targets, [&](const Object& object) -> Result<> {
    client::Request request = object.AsTarget().For(client::Verb::kDelete);
    request.delete_options = options;
    const Result<client::Response> response = session.Do(std::move(request));
    if (response.Is(Reason::kNotFound)) return {};  // It went meanwhile, perhaps with its owner.
    SKIFF_TRY(response);
    AnnounceDeletion(session, object);
    deleted.push_back(object);
    return {};
  });
  if (found == 0 && !targets.empty()) ReportNothingFound(session, *targets[0].resource);
  if (session.dry_run() || !arguments.On("wait", true)) return {};
  for (const Object& object : deleted) {
    const Result<> gone = AwaitRemoval(session, object, deadline);
    // Someone may delete who may not watch, and a custom resource goes with its definition.
    if (!gone.Is(Reason::kForbidden) && !gone.Is(Reason::kNotFound)) SKIFF_TRY(gone);
  }
  return {};
}

}  // namespace

void AddDeleteCommand(std::vector<Command>& commands) {
  commands.push_back({"delete",
                      "TYPE NAME... | TYPE/NAME... | -f PATH",
                      "Delete objects, and wait until they are gone",
                      RunDelete,
                      0,
                      kAnyNumber,
                      {{"cascade", 0, "background|foreground|orphan", "What becomes of dependents", "background"},
                       {"grace-period", 0, "SECONDS", "How long a pod gets to stop"},
                       {"now", 0, "", "The same as --grace-period=1"},
                       {"force", 0, "", "Remove a pod without waiting for its node"},
                       {"wait", 0, "", "--wait=false returns at once"},
                       {"output", 'o', "name", "Print only"},
                       kTimeoutFlag,
                       kAllFlag,
                       kAllNamespacesFlag,
                       kSelectorFlag,
                       kFieldSelectorFlag,
                       kIgnoreNotFoundFlag,
                       kFilenameFlag,
                       kRecursiveFlag,
                       kDryRunFlag},
                      Operands::kObjects});
}

}  // namespace skiff::lite
