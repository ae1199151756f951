#include "client/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/text.h"

namespace skiff::client {
namespace {

constexpr size_t kTimelineValueBytes = 72;
constexpr size_t kTimelineChanges = 8;

// "system:serviceaccount:kube-system:deployment-controller" is "deployment-controller".
std::string TimelineWriter(const v1::HistoryItem& item) {
  const std::string& user = item.user();
  if (user.starts_with("system:")) return Printable(user.substr(user.rfind(':') + 1));
  const bool tells_more = !item.manager().empty() && item.manager() != user;
  return Printable(tells_more ? fmt::format("{} ({})", user, item.manager()) : user);
}

std::string TimelineAction(const v1::HistoryItem& item, const TimelineOptions& options) {
  std::string text = fmt::format("{} {}/{}", item.verb(), Lower(item.kind()), item.name());
  if (!item.subresource().empty()) text += "/" + item.subresource();
  if (options.namespaces && !item.namespace_().empty()) text += " in " + item.namespace_();
  if (item.type() == "ADDED" && item.verb() != "create") text += " (created)";
  if (item.type() == "DELETED" && item.verb() != "delete") text += " (now gone)";
  return Printable(text);
}

std::string TimelineValue(const std::string& json, const TimelineOptions& options) {
  if (json.empty()) return "(none)";
  if (options.verbose || json.size() <= kTimelineValueBytes) return Printable(json);
  size_t end = kTimelineValueBytes;
  while (end > 0 && (json[end] & 0xc0) == 0x80) --end;
  return Printable(json.substr(0, end)) + "…";
}

// What somebody meant to change, as against what follows from it. A reason already sums up a change of status.
bool IsTellingChange(const v1::HistoryItem& item, std::string_view path) {
  if (item.type() != "MODIFIED") return false;
  if (path.starts_with("status")) return item.reason().empty();
  constexpr std::string_view kRoutine[] = {"metadata.generation", "last-applied-configuration", "apply-record",
                                           "source-digest",       "desired-replicas",           "max-replicas",
                                           "request-id"};
  return std::none_of(std::begin(kRoutine), std::end(kRoutine),
                      [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

std::vector<std::string> TimelineChanges(const v1::HistoryItem& item, const TimelineOptions& options) {
  std::vector<std::string> lines;
  for (const v1::FieldChange& change : item.changes()) {
    if (!options.verbose && !IsTellingChange(item, change.path())) continue;
    lines.push_back(fmt::format("{}: {} → {}", Printable(change.path()), TimelineValue(change.before(), options),
                                TimelineValue(change.after(), options)));
  }
  if (!options.verbose && lines.size() > kTimelineChanges) {
    lines[kTimelineChanges - 1] = fmt::format("and {} more fields", lines.size() - kTimelineChanges + 1);
    lines.resize(kTimelineChanges);
  }
  return lines;
}

}  // namespace

v1::History Lineage(const v1::History& history, std::string_view kind, std::string_view name) {
  std::set<std::string_view> family;
  // An adopted object's earlier writes name no owner, so it can take a second pass to find what that one owns.
  for (bool grew = true; grew;) {
    grew = false;
    for (const v1::HistoryItem& item : history.items()) {
      const bool related = (item.kind() == kind && item.name() == name) || family.contains(item.owner_uid());
      if (related && !item.uid().empty()) grew |= family.insert(item.uid()).second;
    }
  }
  v1::History lineage;
  lineage.set_resource_version(history.resource_version());
  lineage.set_truncated(history.truncated());
  for (const v1::HistoryItem& item : history.items()) {
    if (family.contains(item.uid())) *lineage.add_items() = item;
  }
  return lineage;
}

std::string FormatTimeline(const v1::History& history, const TimelineOptions& options) {
  std::vector<const v1::HistoryItem*> shown;
  size_t writer_width = 0;
  std::map<std::string_view, const v1::HistoryItem*> last_failures;  // By the Event that counts them.
  for (const v1::HistoryItem& item : history.items()) {
    if (item.reason().starts_with(kFailedWritePrefix)) last_failures[item.uid()] = &item;
  }
  for (const v1::HistoryItem& item : history.items()) {
    if (item.kind() == "Event" && !options.verbose && last_failures[item.uid()] != &item) continue;
    shown.push_back(&item);
    writer_width = std::max(writer_width, TimelineWriter(item).size());
  }
  const auto day_of = [](const v1::HistoryItem* item) { return Cut(item->time(), 'T').first; };
  const std::string_view dim = options.color ? "\033[2m" : "";
  const std::string_view plain = options.color ? "\033[0m" : "";

  std::string text = history.truncated() ? "(earlier writes have left the history)\n" : "";
  std::string_view day = !shown.empty() && day_of(shown.front()) == day_of(shown.back()) ? day_of(shown.front()) : "";
  for (const v1::HistoryItem* item : shown) {
    if (std::exchange(day, day_of(item)) != day_of(item)) text += fmt::format("{}\n", day);
    std::string when(Cut(item->time(), 'T').second.substr(0, std::string_view("12:00:00").size()));
    if (options.verbose) when += fmt::format(" {:>6}", item->resource_version());
    text += fmt::format("{}{}{}  {:<{}}  {}", dim, when, plain, TimelineWriter(*item), writer_width,
                        TimelineAction(*item, options));
    text += item->reason().empty() ? "\n" : fmt::format(": {}\n", Printable(item->reason()));
    const std::string indent(when.size() + writer_width + 6, ' ');
    for (const std::string& line : TimelineChanges(*item, options))
      text += fmt::format("{}{}{}{}\n", indent, dim, line, plain);
  }
  return text;
}

}  // namespace skiff::client
