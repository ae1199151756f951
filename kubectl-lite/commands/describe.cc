#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/description.h"
#include "kubectl-lite/event_list.h"

namespace skiff::lite {
namespace {

void DescribeMetadata(Description& description, const api::Json& object) {
  description.AddAt("Name", object, "metadata.name");
  description.AddAt("Namespace", object, "metadata.namespace");
  description.AddAt("CreationTimestamp", object, "metadata.creationTimestamp");
  description.AddAt("DeletionTimestamp", object, "metadata.deletionTimestamp");
  description.AddPairs("Labels", object, "metadata.labels");
  description.AddPairs("Annotations", object, "metadata.annotations", ": ");
  description.AddAt("Finalizers", object, "metadata.finalizers");
  for (const api::Json& owner : api::ArrayAt(object, "metadata.ownerReferences")) {
    description.Add(api::FlagAt(owner, "controller") ? "Controlled By" : "Owned By",
                    ValueAt(owner, "kind") + "/" + ValueAt(owner, "name"));
  }
}

Result<> DescribeEvents(Session& session, Description& description, const Object& object) {
  client::Request request{client::Verb::kList, api::ResourceOf<core::v1::Event>().id,
                          std::string(object.meta().namespace_name())};
  request.list.field_selector = fmt::format("involvedObject.uid={}", object.meta().uid());
  const client::Response list = SKIFF_TRY(session.Do(std::move(request)));
  const Time now = session.Now();
  std::vector<std::vector<std::string>> rows = {{"Type", "Reason", "Age", "From", "Message"}};
  for (const core::v1::Event& event : EventsInOrder(list.items)) {
    const std::string& source =
        event.source().component().empty() ? event.reporting_component() : event.source().component();
    rows.push_back({event.type(), event.reason(), EventAge(event, now), source, std::string(Trim(event.message()))});
  }
  description.AddTable("Events", std::move(rows));
  return {};
}

Result<> DescribeObject(Session& session, const Object& object) {
  const api::Json json = object.ToJson();
  Description description;
  DescribeMetadata(description, json);
  DescribeBody(description, *object.resource, json);
  // Whoever may read the object gets that much, even if they may not read what goes with it.
  if (const Result<> related = DescribeRelated(session, description, object); !related.ok())
    session.Warn(related.error().message);
  if (session.arguments().On("show-events", true)) {
    if (const Result<> events = DescribeEvents(session, description, object); !events.ok())
      session.Warn(events.error().message);
  }
  session.Separate("\n\n");
  session.Write(description.Text());
  return {};
}

// As with kubectl, a name that no object has stands for those that start with it.
Result<std::vector<Object>> FetchByPrefix(Session& session, const Target& target) {
  Result<std::vector<Object>> exact = Fetch(session, target);
  if (!exact.Is(Reason::kNotFound)) return exact;
  std::vector<Object> objects = Fetch(session, {target.resource, target.namespace_name, ""}).value_or({});
  std::erase_if(objects, [&](const Object& object) { return !object.meta().name().starts_with(target.name); });
  return objects.empty() ? exact : objects;
}

Result<> RunDescribe(Session& session) {
  const std::vector<Target> targets = SKIFF_TRY(ReadTargets(session, session.arguments().operands));
  bool any = false;
  for (const Target& target : targets) {
    const Result<std::vector<Object>> objects = FetchByPrefix(session, target);
    if (!objects.ok()) session.Report(objects.error());
    for (const Object& object : objects.value_or({})) {
      any = true;
      SKIFF_TRY(DescribeObject(session, object));
    }
  }
  if (!any && !targets.empty()) ReportNothingFound(session, *targets[0].resource);
  return {};
}

}  // namespace

void AddDescribeCommand(std::vector<Command>& commands) {
  commands.push_back({"describe",
                      "TYPE [NAME...] | TYPE/NAME...",
                      "Show objects in detail, with their events",
                      RunDescribe,
                      0,
                      kAnyNumber,
                      {{"show-events", 0, "", "--show-events=false leaves them out"},
                       kAllNamespacesFlag,
                       kSelectorFlag,
                       kFilenameFlag,
                       kRecursiveFlag},
                      Operands::kObjects});
}

}  // namespace skiff::lite
