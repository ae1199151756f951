#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/ranges.h>

#include "api/codec.h"
#include "api/object.h"
#include "api/table/table.h"

// How the tables of built-in kinds are described. Private to api/table.
namespace skiff::api {

struct TableLayout {
  const Message* prototype;
  // Names between commas. ":TYPE" follows one that is no string, and "*" one that only a wide table shows.
  std::string_view columns;
  std::function<JsonArray(std::string_view object, Time now)> cells;
  std::string_view stored_as;  // Tells apart the kinds that have no message of their own.
};

// `cells` takes the message and the time.
template <typename T, typename Cells>
TableLayout LayoutOf(std::string_view columns, Cells cells) {
  return {&T::default_instance(), columns,
          [cells](std::string_view object, Time now) -> JsonArray { return cells(Decode<T>(object), now); }};
}

void AddPodLayout(std::vector<TableLayout>& layouts);
void AddWorkloadLayouts(std::vector<TableLayout>& layouts);
void AddNetworkLayouts(std::vector<TableLayout>& layouts);
void AddClusterLayouts(std::vector<TableLayout>& layouts);
void AddExtensionLayouts(std::vector<TableLayout>& layouts);
void AddDeviceLayouts(std::vector<TableLayout>& layouts);
void AddControlPlaneLayouts(std::vector<TableLayout>& layouts);

// "<unknown>" for a time that is not set.
std::string TimeSince(const meta::v1::Time& timestamp, Time now);
inline std::string AgeCell(const auto& object, Time now) {
  return TimeSince(object.metadata().creation_timestamp(), now);
}

inline std::string CellOr(std::string_view text, std::string_view otherwise = "<none>") {
  return std::string(text.empty() ? otherwise : text);
}
std::string LabelsCell(const StringMap& labels);
std::string SelectorCell(const meta::v1::LabelSelector& selector);

// What `show` gives for each element, between commas.
std::string JoinedCell(const auto& list, auto show, std::string_view separator = ",") {
  std::vector<std::string> parts;
  for (const auto& element : list) parts.emplace_back(std::invoke(show, element));
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, separator));
}

// Null if there is none of that type.
auto* ConditionOfType(const auto& status, std::string_view type) {
  const auto found =
      std::ranges::find_if(status.conditions(), [&](const auto& condition) { return condition.type() == type; });
  return found == status.conditions().end() ? nullptr : &*found;
}

bool ConditionHolds(const auto& status, std::string_view type) {
  const auto* condition = ConditionOfType(status, type);
  return condition != nullptr && condition->status() == "True";
}

}  // namespace skiff::api
