#include <algorithm>
#include <map>

#include "api/codec.h"
#include "api/object.h"
#include "e2e/lab/report.h"

namespace skiff::lab {
namespace {

using SetsByName = std::map<std::string, apps::v1::ReplicaSet>;

api::JsonArray PictureOf(const SetsByName& sets) {
  api::JsonArray picture;
  for (const auto& [name, set] : sets) {
    picture.push_back({{"revision", api::RevisionOf(set.metadata())},
                       {"image", set.spec().template_().spec().containers(0).image()},
                       {"replicas", set.spec().replicas()},
                       {"ready", set.status().ready_replicas()}});
  }
  std::ranges::sort(picture, {}, [](const api::Json& set) { return api::IntegerAt(set, "revision"); });
  return picture;
}

api::JsonArray TellingChanges(const v1::HistoryItem& write) {
  api::JsonArray changes;
  for (const v1::FieldChange& change : write.changes()) {
    const bool readiness = write.resource() == "replicasets" && change.path() == "status.readyReplicas";
    if (!readiness && !change.path().starts_with("spec.")) continue;
    changes.push_back({{"path", change.path()}, {"before", change.before()}, {"after", change.after()}});
  }
  return changes;
}

// The writes that change a spec or how many pods are ready, each with the ReplicaSets as it left them.
std::vector<std::string> TraceLines(const Cell& cell) {
  SetsByName sets;
  for (const apps::v1::ReplicaSet& set : cell.first_sets) sets[set.metadata().name()] = set;
  std::vector<std::string> lines;
  for (const v1::HistoryItem& write : cell.history.items()) {
    if (write.resource() == "replicasets") {
      sets.erase(write.name());
      const api::Type& type = api::TypeOf<apps::v1::ReplicaSet>();
      if (write.has_object()) api::Decode(api::FromJsonText(type, write.object().raw()).value(), sets[write.name()]);
    } else if (write.resource() != "deployments") {
      continue;
    }
    api::JsonArray changes = TellingChanges(write);
    if (changes.empty() && write.type() == "MODIFIED") continue;
    lines.push_back(api::JsonText({{"user", write.user()},
                                   {"verb", write.verb()},
                                   {"resource", write.resource()},
                                   {"subresource", write.subresource()},
                                   {"name", write.name()},
                                   {"reason", write.reason()},
                                   {"changes", std::move(changes)},
                                   {"sets", PictureOf(sets)}}));
  }
  return lines;
}

// The object's text with one more member, already written out. Splicing keeps each write of a trace on its own line.
std::string WithMember(const api::JsonObject& object, std::string_view name, std::string_view value) {
  std::string text = api::JsonText(object);
  text.pop_back();
  return fmt::format(R"({},"{}":{}}})", text, name, value);
}

std::string CellJson(const Cell& cell, Latency latency) {
  api::JsonObject figures{{"outcome", cell.verdict.outcome},
                          {"good", cell.verdict.good},
                          {"callerLearned", cell.caller_learned ? api::Json(*cell.caller_learned) : api::Json()},
                          {"lostUpdates", cell.verdict.lost_updates},
                          {"specWriters", api::JsonArray(cell.spec_writers.begin(), cell.spec_writers.end())},
                          {"requests", cell.requests},
                          {"writes", cell.writes},
                          {"generations", cell.generations},
                          {"interleavings", cell.interleavings},
                          {"badInterleavings", cell.bad_interleavings}};
  if (latency == Latency::kShown) figures["latencyMicroseconds"] = cell.latency / std::chrono::microseconds(1);
  return WithMember(figures, "trace", fmt::format("[\n{}]", fmt::join(TraceLines(cell), ",\n")));
}

}  // namespace

std::string MatrixJson(const Matrix& matrix, Latency latency) {
  api::JsonArray names;
  for (const Design& design : matrix.designs) names.emplace_back(design.name);
  std::vector<std::string> rows;
  for (const Row& row : matrix.rows) {
    std::vector<std::string> cells;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      cells.push_back(fmt::format(R"("{}":{})", matrix.designs[i].name, CellJson(row.cells[i], latency)));
    }
    const Scenario& scenario = *row.scenario;
    rows.push_back(WithMember({{"name", scenario.name}, {"title", scenario.title}, {"about", scenario.about}}, "cells",
                              fmt::format("{{\n{}}}", fmt::join(cells, ",\n"))));
  }
  return WithMember({{"designs", std::move(names)}}, "scenarios", fmt::format("[\n{}]", fmt::join(rows, ",\n"))) + '\n';
}

}  // namespace skiff::lab
