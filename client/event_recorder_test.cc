#include "client/event_recorder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/codec.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::client {
namespace {

using namespace std::chrono_literals;
using core::v1::Event;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class EventRecorderTest : public ::testing::Test {
 protected:
  static constexpr Time kStart = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

  EventRecorder NewRecorder(EventNamer name = nullptr) {
    const auto find = [this](std::string_view /*namespace_name*/, std::string_view event) {
      const auto found = stored_.find(event);
      return found != stored_.end() ? std::optional(found->second) : std::nullopt;
    };
    return EventRecorder({"kubelet", "node-1", std::move(name), find});
  }

  static Occurrence Of(std::string reason, std::string message, Duration after = {}) {
    core::v1::Pod pod;
    pod.mutable_metadata()->set_name("web");
    pod.mutable_metadata()->set_uid("w");
    return {ReferenceTo(pod), false, std::move(reason), std::move(message), kStart + after};
  }

  static std::vector<Occurrence> Flood(Duration after = {}) {
    std::vector<Occurrence> flood(100);
    for (size_t i = 0; i < flood.size(); ++i) flood[i] = Of("Created", std::to_string(i), after);
    return flood;
  }

  // Stores what the recorder writes, and returns it.
  std::vector<Event> Record(const std::vector<Occurrence>& occurrences) {
    std::vector<Event> events;
    for (const Request& write : recorder_.Record(occurrences)) {
      Event& event = events.emplace_back(api::Decode<Event>(write.body));
      EXPECT_EQ(write.verb, stored_.contains(event.metadata().name()) ? Verb::kUpdate : Verb::kCreate);
      event.mutable_metadata()->set_uid("stored");
      stored_[event.metadata().name()] = event;
    }
    return events;
  }

  std::map<std::string, Event, std::less<>> stored_;
  EventRecorder recorder_ = NewRecorder();
};

TEST_F(EventRecorderTest, ARepeatRaisesTheCountOfItsEvent) {
  Record({Of("BackOff", "again")});
  const Event event = Record({Of("BackOff", "again", 1min)}).at(0);
  EXPECT_EQ(event.count(), 2);
  EXPECT_EQ(api::TimeOf(event.first_timestamp()), kStart);
  EXPECT_EQ(api::TimeOf(event.last_timestamp()), kStart + 1min);
  EXPECT_EQ(event.involved_object().kind(), "Pod");
  EXPECT_EQ(event.source().host(), "node-1");
}

TEST_F(EventRecorderTest, AFloodIsCombinedAndThenDroppedWithoutSilencingOtherReasons) {
  const std::vector<Event> events = Record(Flood());
  ASSERT_THAT(events, SizeIs(10));
  EXPECT_EQ(events.back().message(), "(combined from similar events): 24");
  EXPECT_EQ(events.back().count(), 16);
  EXPECT_THAT(Record(Flood(4min)), IsEmpty());
  EXPECT_THAT(Record({Of("Deleted", "one", 4min)}), SizeIs(1));
  EXPECT_THAT(Record(Flood(5min)), SizeIs(1));
}

TEST_F(EventRecorderTest, EachContainerHasEventsOfItsOwn) {
  std::vector<Occurrence> both(2, Of("Unhealthy", "no answer"));
  both[1].subject.set_field_path("spec.containers{sidecar}");
  EXPECT_THAT(Record(both), SizeIs(2));
  recorder_ = NewRecorder(NameByContent);
  EXPECT_THAT(Record(both), SizeIs(2));
}

TEST_F(EventRecorderTest, NamedByContentAllAreKeptInOrderAndCountedAcrossARestart) {
  recorder_ = NewRecorder(NameByContent);
  Record(Flood());
  recorder_ = NewRecorder(NameByContent);
  const std::vector<Event> events = Record(Flood(1h));
  ASSERT_THAT(events, SizeIs(100));
  for (size_t i = 0; i < events.size(); ++i) {
    EXPECT_EQ(events[i].message(), std::to_string(i));
    EXPECT_EQ(events[i].count(), 2);
  }
}

}  // namespace
}  // namespace skiff::client
