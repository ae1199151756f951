#include "api/selector/selector.h"

#include <gtest/gtest.h>

#include "api/codec.h"
#include "api/names.h"
#include "base/random.h"
#include "proto/core/v1/event.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::api {
namespace {

TEST(LabelSelection, MatchesAMapAndBytesAlike) {
  core::v1::Pod pod;
  StringMap& labels = *pod.mutable_metadata()->mutable_labels();
  labels["tier"] = "web";
  labels["rank"] = "10";
  labels["blank"] = "";
  const std::string bytes = Encode(pod);
  const std::pair<std::string_view, bool> cases[] = {{"", true},
                                                     {"tier=web,rank==10", true},
                                                     {"tier!=web", false},
                                                     {"absent!=a", true},
                                                     {" tier in ( db , web ) ", true},
                                                     {"absent notin (a)", true},
                                                     {"tier,!absent", true},
                                                     {"!blank", false},
                                                     {"blank=", true},
                                                     {"absent=", false},
                                                     {"blank in (a,)", true},
                                                     {"rank>9", true},
                                                     {"rank<10", false},
                                                     {"tier>1", false}};
  for (const auto& [text, matches] : cases) {
    const LabelSelector selector = LabelSelector::Parse(text).value();
    EXPECT_EQ(selector.Matches(labels), matches) << text;
    EXPECT_EQ(selector.Matches(MetaView(bytes)), matches) << text;
  }
}

TEST(LabelSelection, RefusesWhatItCannotRead) {
  for (const char* text : {"a in (b", "a in b", "a b", "a=b,", ",", "!a=b", "a>b", "a=b=c", "a/b/c", "a=-", "=a"}) {
    EXPECT_TRUE(LabelSelector::Parse(text).Is(Reason::kBadRequest)) << text;
  }
}

TEST(LabelSelection, PrintsSorted) {
  EXPECT_EQ(LabelSelector::Parse("z notin (b, a, b), !y, x = 1, w").value().Text(), "w,x=1,!y,z notin (a,b)");
}

TEST(LabelSelection, ReadsBackWhateverItPrints) {
  constexpr std::string_view kTokens[] = {"a", "b", "1", " ", ",", "=", "!", "(", ")", " in ", " notin ", "<", ">"};
  Random random(3);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (uint64_t left = random.Below(8); left > 0; --left) text += kTokens[random.Below(std::size(kTokens))];
    const Result<LabelSelector> selector = LabelSelector::Parse(text);
    if (!selector.ok()) continue;
    ++accepted;
    ASSERT_EQ(LabelSelector::Parse(selector->Text()).value().Text(), selector->Text()) << text;
  }
  EXPECT_GT(accepted, 500);
}

TEST(FieldSelection, ReadsTextFlagsAndEscapes) {
  core::v1::Pod pod;
  pod.mutable_metadata()->set_name("a,b=c");
  pod.mutable_status()->set_phase("Running");
  const Resource& pods = ResourceOf<core::v1::Pod>();
  const auto matches = [&](std::string_view text) {
    return FieldSelector::Parse(pods, text).value().Matches(Encode(pod));
  };
  EXPECT_TRUE(matches(R"(metadata.name==a\,b\=c,status.phase!=Failed,spec.nodeName=,spec.hostNetwork=false)"));
  EXPECT_FALSE(matches("status.phase!=Running"));
  EXPECT_EQ(FieldSelector::Parse(pods, "metadata.name!=a,metadata.name=b").value().ExactName(), "b");
  for (const char* text :
       {"spec.hostname=a", "status.phase", "status.phase=a=b", R"(status.phase=\a)", R"(status.phase=\)"}) {
    EXPECT_TRUE(FieldSelector::Parse(pods, text).Is(Reason::kBadRequest)) << text;
  }
}

TEST(FieldSelection, TakesAnEventsSourceFromEitherField) {
  const FieldSelector selector = FieldSelector::Parse(ResourceOf<core::v1::Event>(), "source=a").value();
  core::v1::Event event;
  event.set_reporting_component("a");
  EXPECT_TRUE(selector.Matches(Encode(event)));
  event.mutable_source()->set_component("b");
  EXPECT_FALSE(selector.Matches(Encode(event)));
}

TEST(FieldSelection, ReadsCustomObjects) {
  const Resource widgets{.type = TypeNamed("example.test/v1", "Widget"),
                         .selectable_fields = {"spec.size", "spec.colour"}};
  const std::string widget = FromJsonText(widgets.type, R"({"metadata": {"name": "w"}, "spec": {"size": 3}})").value();
  EXPECT_TRUE(FieldSelector::Parse(widgets, "metadata.name=w,spec.size=3,spec.colour=").value().Matches(widget));
  EXPECT_FALSE(FieldSelector::Parse(widgets, "spec.size=4").value().Matches(widget));
}

TEST(NameRules, DifferAsKubernetesDo) {
  const NameCheck checks[] = {CheckDns1035Label,  CheckDnsLabel,  CheckDnsSubdomain, CheckLabelValue,
                              CheckQualifiedName, CheckConfigKey, CheckPortName};
  const std::pair<std::string, std::string_view> names[] = {{"web-1", "+++++++"},
                                                            {"1st", "-++++++"},
                                                            {"80", "-+++++-"},
                                                            {"a.b", "--++++-"},
                                                            {"a..b", "---+++-"},
                                                            {"A_b", "---+++-"},
                                                            {"a.b/C", "----+--"},
                                                            {"", "---+---"},
                                                            {"a-", "-----+-"},
                                                            {"..a", "-------"},
                                                            {std::string(63, 'a'), "++++++-"},
                                                            {std::string(64, 'a'), "--+--+-"},
                                                            {std::string(254, 'a'), "-------"}};
  for (const auto& [name, expected] : names) {
    std::string verdicts;
    for (const NameCheck check : checks) verdicts += check(name).empty() ? '+' : '-';
    EXPECT_EQ(verdicts, expected) << name;
  }
}

}  // namespace
}  // namespace skiff::api
