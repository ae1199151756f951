#include <algorithm>
#include <cctype>
#include <map>

#include "api/quantity.h"
#include "api/table/table.h"
#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/merged_watch.h"
#include "kubectl-lite/output.h"
#include "kubectl-lite/path_template.h"

namespace skiff::lite {
namespace {

std::string Heading(std::string_view name) {
  std::string text(name);
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

// One resource's table, which a watch goes on adding to.
class ResourceTable {
 public:
  ResourceTable(const Arguments& arguments, const api::Resource& resource, bool with_kind)
      : arguments_(arguments), resource_(resource), with_kind_(with_kind), columns_(api::TableColumns(resource)) {
    for (const std::string& keys : arguments.All("label-columns")) {
      for (const std::string_view key : Split(keys, ',')) label_keys_.emplace_back(key);
    }
  }

  void Add(const Object& object, Time now) {
    if (!std::exchange(begun_, true) && !arguments_.On("no-headers")) grid_.Add(Headings());
    const api::JsonArray cells = api::TableCells(resource_, *object.bytes, now);
    std::vector<std::string> row;
    if (ShowsNamespace()) row.emplace_back(object.meta().namespace_name());
    for (size_t i = 0; i < std::min(columns_.size(), cells.size()); ++i) {
      const bool qualified = with_kind_ && api::TextAt(columns_[i], "format") == "name";
      if (Shows(columns_[i])) row.push_back(qualified ? object.Name() : CellText(cells[i]));
    }
    for (const std::string& key : label_keys_) row.emplace_back(object.meta().Label(key).value_or(""));
    if (arguments_.On("show-labels")) row.push_back(LabelsText(object.meta().Decode().labels()));
    grid_.Add(std::move(row));
  }

  std::string Take() { return grid_.Take(); }

 private:
  bool ShowsNamespace() const { return resource_.namespaced && arguments_.On("all-namespaces"); }
  bool Shows(const api::Json& column) const {
    return api::IntegerAt(column, "priority") == 0 || arguments_.Text("output") == "wide";
  }

  std::vector<std::string> Headings() const {
    std::vector<std::string> row;
    if (ShowsNamespace()) row.emplace_back("NAMESPACE");
    for (const api::Json& column : columns_) {
      if (Shows(column)) row.push_back(Heading(api::TextAt(column, "name")));
    }
    for (const std::string& key : label_keys_) row.push_back(Heading(key.substr(key.rfind('/') + 1)));
    if (arguments_.On("show-labels")) row.emplace_back("LABELS");
    return row;
  }

  const Arguments& arguments_;
  const api::Resource& resource_;
  const bool with_kind_;
  const api::JsonArray columns_;
  std::vector<std::string> label_keys_;
  Grid grid_;
  bool begun_ = false;
};

// Prints objects a batch at a time: as tables, names or documents of their own.
class ObjectPrinter {
 public:
  ObjectPrinter(Session& session, const std::vector<Target>& targets)
      : session_(session), several_kinds_(std::any_of(targets.begin(), targets.end(), [&](const Target& target) {
          return target.resource != targets[0].resource;
        })) {}

  bool tabular() const { return session_.arguments().Text("output", "wide") == "wide"; }

  Result<> Print(const std::vector<Object>& objects) {
    if (objects.empty()) return {};
    if (!tabular()) {
      for (const Object& object : objects) SKIFF_TRY(Announce(session_, object, ""));
      return {};
    }
    const Time now = session_.Now();
    for (size_t i = 0; i < objects.size(); ++i) {
      const api::Resource* resource = objects[i].resource;
      const auto [table, is_new] = tables_.try_emplace(resource, session_.arguments(), *resource, several_kinds_);
      if (is_new && !session_.arguments().On("no-headers")) session_.Separate("\n");
      table->second.Add(objects[i], now);
      if (i + 1 == objects.size() || objects[i + 1].resource != resource) session_.Write(table->second.Take());
    }
    return {};
  }

 private:
  Session& session_;
  const bool several_kinds_;
  std::map<const api::Resource*, ResourceTable> tables_;
};

// Numbers and quantities go by value, and all else by its text.
Result<> SortObjects(std::vector<Object>& objects, std::string_view path) {
  std::multimap<std::pair<int64_t, std::string>, Object> sorted;
  const std::string pattern =
      path.starts_with('{') ? std::string(path) : fmt::format("{{{}{}}}", path.starts_with('.') ? "" : ".", path);
  for (const Object& object : objects) {
    const std::string key = SKIFF_TRY(FillPathTemplate(pattern, object.ToJson()));
    sorted.emplace(std::pair(api::MilliValue(key).value_or(0), key), object);
  }
  objects.clear();
  for (auto& [key, object] : sorted) objects.push_back(std::move(object));
  return {};
}

Result<> WatchObjects(Session& session, const std::vector<Target>& targets) {
  ObjectPrinter printer(session, targets);
  std::vector<client::Request> watches;
  std::vector<Object> objects;
  for (const Target& target : targets) {
    const client::Response list = SKIFF_TRY(session.Do(target.Matching(client::Verb::kList, session.arguments())));
    for (const Bytes& item : list.items) objects.push_back({target.resource, item});
    watches.push_back(target.Matching(client::Verb::kWatch, session.arguments()));
    watches.back().list.resource_version = std::to_string(list.revision);
  }
  if (session.arguments().On("watch-only")) objects.clear();
  MergedWatch watch(session.client(), std::move(watches));
  while (true) {
    SKIFF_TRY(printer.Print(std::exchange(objects, {})));
    for (const MergedWatch::Event& event : SKIFF_TRY(watch.Next(kNever)))
      objects.push_back({targets[event.source].resource, event.object});
  }
}

Result<> RunGet(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::vector<Target> targets = SKIFF_TRY(ReadTargets(session, arguments.operands));
  if (targets.empty()) return {};
  if (arguments.On("watch") || arguments.On("watch-only")) return WatchObjects(session, targets);

  std::vector<Object> objects;
  ForEachObject(session, targets, [&](const Object& object) {
    objects.push_back(object);
    return Result<>();
  });
  if (arguments.Has("sort-by")) SKIFF_TRY(SortObjects(objects, arguments.Text("sort-by")));
  ObjectPrinter printer(session, targets);
  if (objects.empty() && printer.tabular()) ReportNothingFound(session, *targets[0].resource);
  const bool single = targets.size() == 1 && !targets[0].name.empty();
  if (single || printer.tabular() || arguments.Text("output") == "name") return printer.Print(objects);
  if (objects.empty() && session.status() != 0) return {};

  api::JsonArray items;
  for (const Object& object : objects) items.push_back(ShownJson(session, object));
  return PrintJson(session, api::JsonObject{{"apiVersion", "v1"},
                                            {"items", std::move(items)},
                                            {"kind", "List"},
                                            {"metadata", api::JsonObject{{"resourceVersion", ""}}}});
}

}  // namespace

void AddGetCommand(std::vector<Command>& commands) {
  commands.push_back({"get",
                      "TYPE[,TYPE...] [NAME...] | TYPE/NAME...",
                      "List objects, or print them",
                      RunGet,
                      0,
                      kAnyNumber,
                      {{"output", 'o', "wide|yaml|json|name|jsonpath=", "Print as"},
                       {"watch", 'w', "", "Go on to print each change"},
                       {"watch-only", 0, "", "Print only changes"},
                       {"sort-by", 0, "PATH", "Sort by a field, such as .metadata.creationTimestamp"},
                       {"label-columns", 'L', "KEYS", "Add a column for each of these labels"},
                       {"show-labels", 0, "", "Add a column of all labels"},
                       {"show-managed-fields", 0, "", "Keep managedFields in YAML and JSON"},
                       kNoHeadersFlag,
                       kAllNamespacesFlag,
                       kSelectorFlag,
                       kFieldSelectorFlag,
                       kIgnoreNotFoundFlag,
                       kFilenameFlag,
                       kRecursiveFlag},
                      Operands::kObjects});
}

}  // namespace skiff::lite
