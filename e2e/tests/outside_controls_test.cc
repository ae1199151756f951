#include <gmock/gmock.h>

#include "api/text/yaml.h"
#include "apiserver/observe/request_log.h"
#include "client/grpc/connection.h"
#include "e2e/tests/testing/command_line.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> RequestLines(const v1::Requests& requests) {
  std::vector<std::string> lines;
  for (const v1::RequestItem& item : requests.items()) {
    lines.push_back(fmt::format("{} {} {} {}", item.verb(), item.resource(), item.name(), item.code()));
  }
  return lines;
}

class OutsideControlsTest : public CommandLineTest {
 protected:
  Result<core::v1::ConfigMap> Create(const std::string& name) {
    core::v1::ConfigMap map;
    map.mutable_metadata()->set_name(name);
    return maps_.Create(map);
  }

  std::unique_ptr<client::Watch> WatchFromNow() {
    client::Request request = maps_.About(client::Verb::kWatch);
    request.list.resource_version = std::to_string(cluster_.client().Do(maps_.About(client::Verb::kList))->revision);
    return operator_->OpenWatch(request).value();
  }

  v1::Requests RequestsSince(const std::string& time = "") {
    v1::RequestsRequest request;
    request.set_user("operator");
    request.set_since(time);
    return cluster_.controls().Requests(request).value();
  }

  const std::unique_ptr<client::Client> operator_ = cluster_.ClientFor("operator");
  const client::Typed<core::v1::ConfigMap> maps_{*operator_, "default"};
};

TEST_F(OutsideControlsTest, RequestsHaveReadsAndRefusalsAndTimesOfTheirOwnOnAClockThatStandsStill) {
  Lite("fault add error --name=b");
  Create("a").value();
  EXPECT_FALSE(Create("b").ok());
  EXPECT_FALSE(maps_.Get("c").ok());
  const std::unique_ptr<client::Watch> watch = WatchFromNow();
  const v1::Requests all = RequestsSince();
  EXPECT_THAT(RequestLines(all), ElementsAre("create configmaps a 201", "create configmaps b 500",
                                             "get configmaps c 404", "watch configmaps  200"));
  EXPECT_EQ(RequestsSince(all.items(1).time()).items_size(), 2);
  EXPECT_THAT(Refusal("requests --since=yesterday"), HasSubstr("yesterday"));
}

TEST_F(OutsideControlsTest, TheLeastRoleLetsAnApplyCreate) {
  client::Request apply = maps_.About(client::Verb::kPatch);
  apply.name = "a";
  apply.format = client::BodyFormat::kApply;
  apply.field_manager = "operator";
  apply.body = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
  operator_->Do(apply).value();
  const api::Json role = api::ParseYaml(Lite("requests --user=operator --as-role")).value();
  EXPECT_EQ(api::SortedJsonText(*api::Find(role, "rules")),
            R"([{"apiGroups":[""],"resources":["configmaps"],"verbs":["create","patch"]}])");
}

TEST_F(OutsideControlsTest, AFaultLetsSomePassAndAThrottleSaysWhenToComeBack) {
  Lite("fault add throttle --verb=create --user=operator --after=1 --times=1 --delay=2500ms");
  EXPECT_TRUE(Create("a").ok());
  EXPECT_EQ(Create("b").error().details.retry_after_seconds, 3);
  EXPECT_TRUE(Create("b").ok());
  EXPECT_THAT(Attempt("fault add error --resource=widgets").err, HasSubstr(R"("widgets" is not served)"));
  EXPECT_EQ(Attempt("fault add error --resource=deployments/scale").err, "");
}

TEST_F(OutsideControlsTest, ALagHoldsUpItsObjectWhatFollowsAndSettleUntilItIsCleared) {
  const std::unique_ptr<client::Watch> watch = WatchFromNow();
  Lite("fault add lag --user=operator --name=b --delay=1m");
  for (const char* name : {"a", "b", "c"}) Create(name).value();
  EXPECT_EQ(watch->Next(Deadline())->size(), 1);
  EXPECT_EQ(watch->Next(Deadline())->size(), 0);
  EXPECT_THAT(Refusal("settle --user=operator --quiet=0s --timeout=1ms"), HasSubstr("events that lag"));
  Lite("settle --user=another --quiet=0s");

  Lite("fault clear");
  EXPECT_EQ(watch->Next(Deadline())->size(), 2);
  EXPECT_THAT(Refusal("settle --user=operator --quiet=0s --timeout=1ms"), HasSubstr("sent an event"));
  watch->Next(Deadline()).value();
  Lite("settle --user=operator --quiet=0s");
}

TEST_F(OutsideControlsTest, AnExpiredWatchSendsNothingThatWasHeld) {
  const std::unique_ptr<client::Watch> watch = WatchFromNow();
  Lite("fault add lag --user=operator --delay=1m");
  Create("a").value();
  EXPECT_EQ(watch->Next(Deadline())->size(), 0);
  Lite("fault add expire-watch --user=operator --times=1");
  Lite("fault clear");
  EXPECT_TRUE(watch->Next(Deadline()).Is(Reason::kExpired));
  EXPECT_TRUE(WatchFromNow()->Next(Deadline()).ok());
}

TEST(OutsideControls, WorkOverGrpcForAUserWithAKubeconfigOfTheirOwn) {
  Options options = harness::Deterministic();
  options.serve = true;
  harness::Cluster cluster(options);
  const auto connection = client::Connect(client::LoadKubeconfig(cluster.KubeconfigFor("operator")).value(), "test");
  EXPECT_FALSE(client::Typed<core::v1::ConfigMap>((*connection)->client(), "default").Get("a").ok());
  client::Controls& controls = (*connection)->controls();
  v1::RequestsRequest request;
  request.set_user("operator");
  EXPECT_THAT(RequestLines(controls.Requests(request).value()), ElementsAre("get configmaps a 404"));
  EXPECT_TRUE(controls.SettleUser("operator", 0s).ok());
  EXPECT_THAT(controls.SettleUser("operator", 1h, 0s).error().message, HasSubstr("operator"));
}

TEST(RequestLog, KeepsTheLastOfEachVerbOnceItIsFull) {
  const Clock clock;
  apiserver::RequestLog log(clock, {.latest = 2, .older = 2});
  const auto record = [&](client::Verb verb, const char* name) {
    log.Record({{"operator"}, {verb, {"", "v1", "pods"}}}, name, 200);
  };
  record(client::Verb::kDelete, "a");
  for (const char* name : {"b", "c", "d", "e"}) record(client::Verb::kGet, name);
  const v1::Requests requests = log.Read({}).value();
  EXPECT_THAT(RequestLines(requests),
              ElementsAre("delete pods a 200", "get pods c 200", "get pods d 200", "get pods e 200"));
  EXPECT_TRUE(requests.truncated());
}

}  // namespace
}  // namespace skiff::e2e
