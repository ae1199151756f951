#include "apiserver/http/resources.h"

#include <gtest/gtest.h>

#include <utility>

#include "api/text/yaml.h"
#include "api/wire.h"
#include "apiserver/http/reply_encoding.h"
#include "apiserver/http/request_info.h"
#include "apiserver/testing/served_kinds.h"
#include "client/node_agent.h"
#include "net/http/testing/served.h"

namespace skiff::apiserver {
namespace {

// Its logs fail after their first line.
class FailingNodeAgent : public client::NodeAgent {
 public:
  Result<std::unique_ptr<client::LogStream>> OpenLog(const core::v1::Pod&, const client::LogOptions&) override {
    return std::make_unique<Log>();
  }
  Result<> Connect(const core::v1::Pod&, std::string_view, net::Exchange&) override { return Error{}; }
  std::optional<metrics::v1beta1::PodMetrics> Usage(const core::v1::Pod&) override { return std::nullopt; }

 private:
  class Log : public client::LogStream {
   public:
    Result<std::string> Read() override {
      if (std::exchange(read_, true)) return Fail(Reason::kServiceUnavailable, "the engine has gone");
      return "first\n";
    }
    void Cancel() override {}

   private:
    bool read_ = false;
  };
};

class ResourceRepliesTest : public ServedKinds {
 protected:
  Result<net::HttpResponse> Fetch(Registry& registry, std::string target, std::string accept = "") {
    const net::Served served({.handle = [&](net::Exchange& exchange) {
      Call call{user_, RequestForPath(exchange.request().path).value()};
      ServeResource(registry, call, exchange);
    }});
    return served.Client().Send({.target = std::move(target), .headers = {{"Accept", std::move(accept)}}},
                                net::Eventually());
  }
};

TEST_F(ResourceRepliesTest, ALogThatCannotBeReadIsNoSuccess) {
  Create("v1 pods", "{metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}").value();
  FailingNodeAgent agent;
  Registry registry(*store_, clock_, random_, {.node_agent = &agent});
  apiserver::SetUp(registry, {"admin-token", "signing-key", "10.96.0.0/16"});
  EXPECT_TRUE(Fetch(registry, "/api/v1/namespaces/default/pods/web/log").Is(Reason::kServiceUnavailable));
  EXPECT_EQ(Fetch(registry, "/api/v1/namespaces/default/pods/web/log?limitBytes=3")->body, "fir");
}

TEST_F(ResourceRepliesTest, AListInPiecesIsTheListInOne) {
  for (const size_t size : {0, 120, 16380, 200000, 300000}) {
    Create("v1 configmaps", fmt::format(R"({{metadata: {{name: c{}}}, data: {{a: "{}", b: "[\"\\\n\n"}}}})", size,
                                        std::string(size, 'x')))
        .value();
  }
  const std::string path = "/api/v1/namespaces/default/configmaps";
  for (const std::string view : {"", ";as=Table;v=v1", ";as=PartialObjectMetadataList;v=v1"}) {
    const std::string compact = Fetch(registry_, path, "application/json" + view)->body;
    std::string indented;
    JsonIndenter().Append(indented, compact);
    EXPECT_TRUE(api::ParseJson(indented).value() == api::ParseJson(compact).value()) << view;
    EXPECT_TRUE(Fetch(registry_, path + "?pretty=1", "application/json" + view)->body == indented) << view;
    EXPECT_TRUE(Fetch(registry_, path, "application/yaml" + view)->body == api::YamlText(*api::ParseJson(compact)))
        << view;
    if (view.starts_with(";as=Table")) continue;
    const std::string envelope = Fetch(registry_, path, "application/vnd.kubernetes.protobuf" + view)->body.substr(4);
    const api::wire::Field list = api::wire::Find(envelope, 2);
    EXPECT_EQ(list.whole.end(), std::string_view(envelope).end()) << view;
    int fields = 0;
    api::wire::Reader reader(list.bytes);
    for (api::wire::Field field; reader.Next(field);) ++fields;
    EXPECT_EQ(fields, 6) << view;
  }
}

}  // namespace
}  // namespace skiff::apiserver
