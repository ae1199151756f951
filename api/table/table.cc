#include "api/table/table.h"

#include <cmath>

#include "api/selector/selector.h"
#include "api/table/layout.h"
#include "api/text/json_path.h"
#include "base/rfc3339.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// Null for a kind that has no columns of its own.
const TableLayout* BuiltinLayout(const Resource& resource) {
  static const std::vector<TableLayout>* const layouts = [] {
    auto* all = new std::vector<TableLayout>;
    for (const auto add : {AddPodLayout, AddWorkloadLayouts, AddNetworkLayouts, AddClusterLayouts, AddExtensionLayouts,
                           AddDeviceLayouts, AddControlPlaneLayouts})
      add(*all);
    return all;
  }();
  const auto found = std::ranges::find_if(*layouts, [&](const TableLayout& layout) {
    return layout.prototype == resource.type.prototype &&
           (layout.stored_as.empty() || layout.stored_as == resource.stored_as);
  });
  return found == layouts->end() ? nullptr : &*found;
}

JsonObject ColumnDefinition(const PrinterColumn& column) {
  return {{"name", column.name},
          {"type", column.type},
          {"format", column.format},
          {"description", column.description},
          {"priority", column.priority}};
}

JsonArray ColumnsSpelt(std::string_view columns) {
  JsonArray definitions;
  for (std::string_view column : Split(columns, ',')) {
    const bool wide = column.ends_with('*');
    const auto [name, type] = Cut(column.substr(0, column.size() - (wide ? 1 : 0)), ':');
    definitions.push_back(
        ColumnDefinition({std::string(name), CellOr(type, "string"), name == "Name" ? "name" : "", "", wide ? 1 : 0}));
  }
  return definitions;
}

// Null unless the path leads to a value of the column's type.
Json CustomCell(const PrinterColumn& column, const Json& object, Time now) {
  const auto found = SelectJsonPath(object, column.json_path);
  if (!found.ok() || found->empty() || found->front()->is_null()) return nullptr;
  const Json& value = *found->front();
  if (column.type == "string") return value.is_string() ? value : Json(JsonText(value));
  if (column.type == "date" && value.is_string()) {
    const std::optional<Instant> instant = ParseRfc3339(value.get_string());
    meta::v1::Time timestamp;
    timestamp.set_seconds(instant.value_or(Instant()).seconds);
    return Json(instant ? TimeSince(timestamp, now) : "<invalid>");
  }
  if (column.type == "integer" && value.is_double() && std::abs(value.get_double()) < 0x1p63) {
    return static_cast<int64_t>(value.get_double());
  }
  const bool fits = (column.type == "boolean" && value.is_bool()) ||
                    ((column.type == "integer" || column.type == "number") && value.is_number());
  return fits ? value : Json();
}

}  // namespace

JsonArray TableColumns(const Resource& resource) {
  if (const TableLayout* layout = BuiltinLayout(resource)) return ColumnsSpelt(layout->columns);
  // Kubernetes shows an age for a custom kind, and a date for its own plain ones.
  if (resource.columns.empty())
    return ColumnsSpelt(resource.type.unstructured() ? "Name,Age:date" : "Name,Created At:date");
  JsonArray definitions = ColumnsSpelt("Name");
  for (const PrinterColumn& column : resource.columns) definitions.push_back(ColumnDefinition(column));
  return definitions;
}

JsonArray TableCells(const Resource& resource, std::string_view object, Time now) {
  if (const TableLayout* layout = BuiltinLayout(resource)) return layout->cells(object, now);
  const meta::v1::ObjectMeta metadata = MetaView(object).Decode();
  if (resource.columns.empty()) {
    const meta::v1::Time& created = metadata.creation_timestamp();
    return {metadata.name(), resource.type.unstructured() ? TimeSince(created, now) : FormatTime(TimeOf(created))};
  }
  const Json json = ToJson(resource.type, object);
  JsonArray cells;
  cells.emplace_back(metadata.name());
  for (const PrinterColumn& column : resource.columns) cells.push_back(CustomCell(column, json, now));
  return cells;
}

std::string HumanDuration(Duration age) {
  constexpr int64_t kMinute = 60;
  constexpr int64_t kHour = 60 * kMinute;
  constexpr int64_t kDay = 24 * kHour;
  constexpr int64_t kYear = 365 * kDay;
  const int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(age).count();
  // In the large unit; until `exact_below`, with the remainder in the small one.
  const auto in = [&](int64_t large, char large_name, int64_t small, char small_name, int64_t exact_below) {
    const int64_t rest = seconds < exact_below ? seconds % large / small : 0;
    return fmt::format("{}{}", seconds / large, large_name) + (rest > 0 ? fmt::format("{}{}", rest, small_name) : "");
  };
  if (seconds < -1) return "<invalid>";  // A second is allowed for clocks that disagree.
  if (seconds < 2 * kMinute) return fmt::format("{}s", std::max<int64_t>(seconds, 0));
  if (seconds < 3 * kHour) return in(kMinute, 'm', 1, 's', 10 * kMinute);
  if (seconds < 2 * kDay) return in(kHour, 'h', kMinute, 'm', 8 * kHour);
  if (seconds < 2 * kYear) return in(kDay, 'd', kHour, 'h', 8 * kDay);
  return in(kYear, 'y', kDay, 'd', 8 * kYear);
}

std::string TimeSince(const meta::v1::Time& timestamp, Time now) {
  if (timestamp.seconds() == 0) return "<unknown>";
  constexpr int64_t kMaxAge = std::chrono::duration_cast<std::chrono::seconds>(Duration::max()).count();
  return HumanDuration(
      std::chrono::seconds(std::clamp(Timestamp(now).seconds() - timestamp.seconds(), -kMaxAge, kMaxAge)));
}

std::string LabelsCell(const StringMap& labels) { return CellOr(LabelSelector::Equalities(labels).Text()); }

std::string SelectorCell(const meta::v1::LabelSelector& selector) {
  const Result<LabelSelector> parsed = LabelSelector::From(selector);
  return parsed.ok() ? CellOr(parsed->Text()) : "<error>";
}

}  // namespace skiff::api
