#include "api/codec.h"
#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/event_list.h"
#include "kubectl-lite/merged_watch.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {
namespace {

Result<std::string> EventsSelector(Session& session) {
  const Arguments& arguments = session.arguments();
  std::vector<std::string> terms;
  if (arguments.Has("for")) {
    const std::string subject = arguments.Text("for");
    const auto [type, name] = Cut(subject, '/');
    if (name.empty()) return Misuse("--for takes TYPE/NAME, not \"{}\"", subject);
    const api::Resource* resource = SKIFF_TRY(FindResources(session, type)).front();
    terms.push_back(fmt::format("involvedObject.kind={},involvedObject.name={}", resource->type.kind, name));
  }
  const std::string types = Lower(arguments.Text("types"));
  const std::vector<std::string_view> wanted = Split(types, ',');
  for (const std::string_view type : wanted) {
    if (type != "normal" && type != "warning") return Misuse("--types takes Normal and Warning, not \"{}\"", type);
  }
  if (Contains(wanted, "normal") != Contains(wanted, "warning"))
    terms.emplace_back(wanted[0] == "normal" ? "type=Normal" : "type=Warning");
  return fmt::format("{}", fmt::join(terms, ","));
}

class EventPrinter {
 public:
  explicit EventPrinter(Session& session) : session_(session) {}

  Result<> Print(const std::vector<Bytes>& objects) {
    const Time now = session_.Now();
    for (const core::v1::Event& event : EventsInOrder(objects)) {
      if (session_.arguments().Has("output")) {
        SKIFF_TRY(Announce(session_, {&api::ResourceOf<core::v1::Event>(), Share(api::Encode(event))}, ""));
        continue;
      }
      if (!std::exchange(begun_, true) && !session_.arguments().On("no-headers")) {
        AddRow({"NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"});
      }
      AddRow({event.metadata().namespace_(), EventAge(event, now), event.type(), event.reason(),
              event.involved_object().kind() + "/" + event.involved_object().name(),
              std::string(Trim(event.message()))});
    }
    session_.Write(grid_.Take());
    return {};
  }

 private:
  void AddRow(std::vector<std::string> cells) {
    if (!session_.scope().empty()) cells.erase(cells.begin());
    grid_.Add(std::move(cells));
  }

  Session& session_;
  Grid grid_;
  bool begun_ = false;
};

Result<> RunEvents(Session& session) {
  SKIFF_TRY(session.Connect());
  client::Request request{client::Verb::kList, api::ResourceOf<core::v1::Event>().id, session.scope()};
  request.list.field_selector = SKIFF_TRY(EventsSelector(session));
  const client::Response list = SKIFF_TRY(session.Do(request));
  EventPrinter printer(session);
  SKIFF_TRY(printer.Print(list.items));
  if (!session.arguments().On("watch")) {
    const std::string where = session.scope().empty() ? "" : fmt::format(" in {} namespace", session.scope());
    if (list.items.empty()) session.Inform(fmt::format("No events found{}.", where));
    return {};
  }
  request.verb = client::Verb::kWatch;
  request.list.resource_version = std::to_string(list.revision);
  MergedWatch watch(session.client(), {request});
  while (true) {
    std::vector<Bytes> fresh;
    for (const MergedWatch::Event& event : SKIFF_TRY(watch.Next(kNever))) {
      if (event.type != client::EventType::kDeleted) fresh.push_back(event.object);
    }
    SKIFF_TRY(printer.Print(fresh));
  }
}

}  // namespace

void AddEventsCommand(std::vector<Command>& commands) {
  commands.push_back({"events",
                      "",
                      "List events, oldest first",
                      RunEvents,
                      0,
                      0,
                      {{"for", 0, "TYPE/NAME", "Only those about this object"},
                       {"types", 0, "TYPES", "Only Normal ones, or only Warning ones"},
                       {"watch", 'w', "", "Go on to print new ones"},
                       kAllNamespacesFlag,
                       kNoHeadersFlag,
                       kOutputFlag}});
}

}  // namespace skiff::lite
