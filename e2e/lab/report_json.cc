#include <algorithm>
#include <map>

#include "api/codec.h"
#include "api/object.h"
#include "api/rollout/controller_revisions.h"
#include "base/text.h"
#include "e2e/lab/report.h"

namespace skiff::lab {
namespace {

// The workload's revisions, as the writes that it is shown leave them.
class RevisionPicture {
 public:
  void Follow(const v1::HistoryItem& write) {
    Follow(write, replica_sets_);
    Follow(write, revisions_);
    Follow(write, pods_);
  }

  api::JsonArray ToJson() const {
    api::JsonArray picture;
    const auto add = [&](int64_t number, const core::v1::PodTemplateSpec& pod_template, int replicas, int ready) {
      picture.push_back({{"revision", number},
                         {"image", pod_template.spec().containers(0).image()},
                         {"replicas", replicas},
                         {"ready", ready}});
    };
    for (const auto& [name, set] : replica_sets_) {
      add(api::RevisionOf(set.metadata()), set.spec().template_(), set.spec().replicas(),
          set.status().ready_replicas());
    }
    for (const auto& [name, revision] : revisions_) {
      const std::optional<core::v1::PodTemplateSpec> pod_template = api::TemplateOf(revision);
      if (!pod_template) continue;  // A Deployment's saved revision.
      int replicas = 0;
      int ready = 0;
      for (const auto& [pod_name, pod] : pods_) {
        if (api::ValueOf(pod.metadata().labels(), api::kControllerRevisionHashLabel) != name) continue;
        ++replicas;
        ready += IsServing(pod) ? 1 : 0;
      }
      add(revision.revision(), *pod_template, replicas, ready);
    }
    std::ranges::stable_sort(picture, {}, [](const api::Json& set) { return api::IntegerAt(set, "revision"); });
    return picture;
  }

 private:
  template <typename T>
  static void Follow(const v1::HistoryItem& write, std::map<std::string, T>& objects) {
    if (write.resource() != api::ResourceOf<T>().id.name) return;
    objects.erase(write.name());
    if (!write.has_object()) return;
    api::Decode(api::FromJsonText(api::TypeOf<T>(), write.object().raw()).value(), objects[write.name()]);
  }

  std::map<std::string, apps::v1::ReplicaSet> replica_sets_;
  std::map<std::string, apps::v1::ControllerRevision> revisions_;
  std::map<std::string, core::v1::Pod> pods_;
};

api::JsonArray TellingChanges(const v1::HistoryItem& write) {
  api::JsonArray changes;
  for (const v1::FieldChange& change : write.changes()) {
    const bool readiness = write.resource() != "deployments" && change.path() == "status.readyReplicas";
    if (!readiness && !change.path().starts_with("spec.")) continue;
    changes.push_back({{"path", change.path()}, {"before", change.before()}, {"after", change.after()}});
  }
  return changes;
}

// A Deployment's pods are summed up by its ReplicaSets. A StatefulSet has nothing in between.
bool IsTraced(const v1::HistoryItem& write, const api::Resource& workload) {
  if (write.resource() == workload.id.name) return true;
  return write.resource() == (workload.id.name == "deployments" ? "replicasets" : "pods");
}

// The notes, and the writes that change a spec or how many pods are ready, each with the revisions as it left them.
std::vector<std::string> TraceLines(const Cell& cell, const api::Resource& workload) {
  RevisionPicture picture;
  std::vector<std::string> lines;
  auto note = cell.notes.begin();
  const auto add_notes_before = [&](int64_t revision) {
    for (; note != cell.notes.end() && note->after < revision; ++note) {
      lines.push_back(api::JsonText({{"note", note->text}, {"sets", picture.ToJson()}}));
    }
  };
  v1::History writes = cell.earlier;
  writes.MergeFrom(cell.history);
  for (const v1::HistoryItem& write : writes.items()) {
    add_notes_before(ParseInteger(write.resource_version()).value_or(0));
    picture.Follow(write);
    if (note == cell.notes.begin() || !IsTraced(write, workload)) continue;
    api::JsonArray changes = TellingChanges(write);
    if (changes.empty() && write.type() == "MODIFIED" && write.verb() != "delete") continue;
    lines.push_back(api::JsonText({{"user", write.user()},
                                   {"verb", write.verb()},
                                   {"resource", write.resource()},
                                   {"subresource", write.subresource()},
                                   {"name", write.name()},
                                   {"reason", write.reason()},
                                   {"changes", std::move(changes)},
                                   {"sets", picture.ToJson()}}));
  }
  add_notes_before(INT64_MAX);
  return lines;
}

// The object's text with one more member, already written out. Splicing keeps each write of a trace on its own line.
std::string WithMember(const api::JsonObject& object, std::string_view name, std::string_view value) {
  std::string text = api::JsonText(object);
  text.pop_back();
  return fmt::format(R"({},"{}":{}}})", text, name, value);
}

std::string CellJson(const Cell& cell, const api::Resource& workload, Latency latency) {
  api::JsonObject figures{{"outcome", cell.verdict.outcome},
                          {"good", cell.verdict.good},
                          {"callerLearned", cell.caller_learned ? api::Json(*cell.caller_learned) : api::Json()},
                          {"lostUpdates", cell.verdict.lost_updates},
                          {"specWriters", api::JsonArray(cell.spec_writers.begin(), cell.spec_writers.end())},
                          {"requests", cell.requests},
                          {"writes", cell.writes},
                          {"generations", cell.generations},
                          {"interleavings", cell.interleavings},
                          {"badInterleavings", cell.bad_interleavings},
                          {"exhaustive", cell.exhaustive}};
  if (latency == Latency::kShown) figures["latencyMicroseconds"] = cell.latency / std::chrono::microseconds(1);
  return WithMember(figures, "trace", fmt::format("[\n{}]", fmt::join(TraceLines(cell, workload), ",\n")));
}

}  // namespace

std::string MatrixJson(const Matrix& matrix, Latency latency) {
  api::JsonArray names;
  for (const Design& design : matrix.designs) names.emplace_back(design.name);
  std::vector<std::string> rows;
  for (const Row& row : matrix.rows) {
    const Scenario& scenario = *row.scenario;
    std::vector<std::string> cells;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const std::optional<Cell>& cell = row.cells[i];
      if (!cell) continue;
      cells.push_back(fmt::format(R"("{}":{})", matrix.designs[i].name, CellJson(*cell, scenario.workload(), latency)));
    }
    rows.push_back(WithMember({{"name", scenario.name}, {"title", scenario.title}, {"about", scenario.about}}, "cells",
                              fmt::format("{{\n{}}}", fmt::join(cells, ",\n"))));
  }
  return WithMember({{"designs", std::move(names)}}, "scenarios", fmt::format("[\n{}]", fmt::join(rows, ",\n"))) + '\n';
}

}  // namespace skiff::lab
