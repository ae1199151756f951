#include "client/timeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace skiff::client {
namespace {

// The object's UID is its name.
v1::HistoryItem& AddTimelineWrite(v1::History& history, const std::string& kind, const std::string& name,
                                  const std::string& owner = "") {
  v1::HistoryItem& item = *history.add_items();
  item.set_time("2030-01-01T12:00:00Z");
  item.set_user("admin");
  item.set_verb("patch");
  item.set_type("MODIFIED");
  item.set_kind(kind);
  item.set_name(name);
  item.set_uid(name);
  item.set_owner_uid(owner);
  return item;
}

TEST(TimelineTest, LineageFollowsOwnersThroughAdoption) {
  v1::History history;
  AddTimelineWrite(history, "ReplicaSet", "set");
  AddTimelineWrite(history, "Pod", "pod", "set");
  AddTimelineWrite(history, "Pod", "stranger");
  AddTimelineWrite(history, "Deployment", "web");
  AddTimelineWrite(history, "ReplicaSet", "set", "web");
  const v1::History lineage = Lineage(history, "Deployment", "web");
  std::vector<std::string> names;
  for (const v1::HistoryItem& item : lineage.items()) names.push_back(item.name());
  EXPECT_THAT(names, ::testing::ElementsAre("set", "pod", "web", "set"));
}

TEST(TimelineTest, ShowsWritersReasonsAndTellingChanges) {
  v1::History history;
  v1::HistoryItem& edit = AddTimelineWrite(history, "Deployment", "web");
  edit.set_manager("kubectl");
  for (const char* path : {"metadata.generation", "spec.replicas"}) {
    v1::FieldChange& change = *edit.add_changes();
    change.set_path(path);
    change.set_after("2");
  }
  v1::HistoryItem& resize = AddTimelineWrite(history, "ReplicaSet", "set");
  resize.set_user("system:serviceaccount:kube-system:scaler");
  resize.set_reason("1 → 2");
  AddTimelineWrite(history, "Event", "news");
  EXPECT_EQ(FormatTimeline(history),
            "12:00:00  admin (kubectl)  patch deployment/web\n"
            "                             spec.replicas: (none) → 2\n"
            "12:00:00  scaler           patch replicaset/set: 1 → 2\n");
  EXPECT_THAT(FormatTimeline(history, {.verbose = true}), ::testing::HasSubstr("event/news"));
}

}  // namespace
}  // namespace skiff::client
