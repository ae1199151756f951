#include <gmock/gmock.h>
#include <zlib.h>

#include "api/codec.h"
#include "api/object.h"
#include "api/text/yaml.h"
#include "e2e/tests/testing/https_cluster.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::e2e {
namespace {

class NegotiationTest : public HttpsCluster {
 protected:
  static inline const std::string kMaps = "/api/v1/namespaces/default/configmaps";
  static inline const std::string kWidgets = "/apis/example.com/v1/namespaces/default/widgets";
  static inline const std::string kJson = "application/json";
  static inline const std::string kYaml = "application/yaml";
  static inline const std::string kProtobuf = "application/vnd.kubernetes.protobuf";
  static inline const std::string kAsTable = ";as=Table;v=v1;g=meta.k8s.io";
  static inline const std::string kAsMetadata = ";as=PartialObjectMetadata;v=v1;g=meta.k8s.io";
  static inline const std::string kAsMetadataList = ";as=PartialObjectMetadataList;v=v1;g=meta.k8s.io";

  NegotiationTest() {
    cluster_.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: one}}").value();
    cluster_.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {k: two, l: three}}").value();
  }

  void DefineWidgets() {
    cluster_
        .Apply(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
)")
        .value();
    cluster_.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}").value();
  }

  net::HttpResponse Get(const std::string& target, const std::string& accept) const {
    return Send("GET", target, {{"Accept", accept}});
  }

  // The reply's content type, or else its status.
  std::string Chosen(const std::string& target, const std::string& accept) const {
    const std::unique_ptr<net::HttpReply> reply = Open(target, accept);
    return reply->status() == 200 ? std::string(net::Header(reply->headers(), "Content-Type"))
                                  : std::to_string(reply->status());
  }

  std::unique_ptr<net::HttpReply> Open(const std::string& target, const std::string& accept) const {
    return http_.Open({.method = "GET", .target = target, .headers = {{"Accept", accept}}}, Patience()).value();
  }

  static api::Json NextLine(net::HttpReply& watch) {
    return api::ParseJson(watch.ReadLine(Patience()).value().value()).value();
  }

  int Write(const std::string& method, const std::string& target, const std::string& type,
            const std::string& body) const {
    return Send(method, target, {{"Content-Type", type}}, body).status;
  }

  // The message inside Kubernetes' envelope, which must name this kind.
  static std::string Unwrap(const std::string& body, std::string_view kind) {
    EXPECT_EQ(body.substr(0, 4), std::string("k8s\0", 4));
    meta::v1::Unknown envelope;
    EXPECT_TRUE(envelope.ParseFromString(body.substr(4)));
    EXPECT_EQ(envelope.type_meta().kind(), kind);
    return envelope.raw();
  }
};

TEST_F(NegotiationTest, TakesTheFirstFormThatItKnows) {
  const std::pair<std::string, std::string> cases[] = {
      {"", kJson},
      {"*/*", kJson},
      {"application/*", kJson},
      {"application/json; charset=utf-8", kJson},
      {kYaml + "," + kJson, kYaml},
      {kJson + "," + kYaml, kJson},
      {kProtobuf + ", */*", kProtobuf},
      {"text/csv, " + kYaml, kYaml},
      {kJson + ";as=Chart;v=v1;g=meta.k8s.io," + kYaml, kYaml},
      {kJson + ";as=Table;v=v9;g=meta.k8s.io," + kYaml, kYaml},
      {kProtobuf + kAsTable + "," + kYaml, kYaml},
  };
  for (const auto& [accept, type] : cases) EXPECT_EQ(Chosen(kMaps, accept), type) << accept;
}

TEST_F(NegotiationTest, QualityOutranksOrderAndWildcardsComeLast) {
  const std::pair<std::string, std::string> cases[] = {
      {kJson + ";q=0.5," + kYaml, kYaml},
      {kJson + ";q=0.5, " + kProtobuf + "; q=0.9, " + kYaml + ";q=0.7", kProtobuf},
      {kYaml + ";q=0.5," + kJson + ";q=0.5", kYaml},
      {"*/*," + kYaml, kYaml},
      {"text/html,application/xml;q=0.9,*/*;q=0.8", kJson},
  };
  for (const auto& [accept, type] : cases) EXPECT_EQ(Chosen(kMaps, accept), type) << accept;
}

TEST_F(NegotiationTest, Answers406WithoutActing) {
  for (const std::string& accept :
       {std::string("text/csv"), kJson + ";as=Chart;v=v1;g=meta.k8s.io", kProtobuf + kAsTable}) {
    const net::HttpResponse refused = Send("DELETE", kMaps + "/a", {{"Accept", accept}});
    EXPECT_EQ(refused.status, 406) << accept;
    EXPECT_EQ(api::TextAt(JsonOf(refused), "reason"), "NotAcceptable");
  }
  EXPECT_EQ(Send("GET", kMaps + "/a").status, 200);
}

TEST_F(NegotiationTest, YamlSaysWhatJsonSays) {
  for (const std::string& target : {kMaps, kMaps + "/a", kMaps + "/absent"}) {
    const net::HttpResponse yaml = Get(target, kYaml);
    EXPECT_THAT(yaml.body, ::testing::StartsWith("apiVersion: v1\n")) << target;
    EXPECT_EQ(api::ParseYaml(yaml.body).value(), JsonOf(Get(target, kJson))) << target;
  }
}

TEST_F(NegotiationTest, ProtobufWrapsObjectsListsAndErrors) {
  const std::string a = Unwrap(Get(kMaps + "/a", kProtobuf).body, "ConfigMap");
  EXPECT_EQ(api::Decode<core::v1::ConfigMap>(a).data().at("k"), "one");
  EXPECT_THAT(Unwrap(Get(kMaps, kProtobuf).body, "ConfigMapList"), ::testing::HasSubstr(a));
  const net::HttpResponse missing = Get(kMaps + "/absent", kProtobuf);
  EXPECT_EQ(missing.status, 404);
  EXPECT_EQ(api::Decode<meta::v1::Status>(Unwrap(missing.body, "Status")).reason(), "NotFound");
}

TEST_F(NegotiationTest, KindsWithoutKubernetesProtobufFallBackToJson) {
  DefineWidgets();
  for (const std::string& target : {kWidgets, std::string("/apis/metrics.k8s.io/v1beta1/nodes")}) {
    EXPECT_EQ(Chosen(target, kProtobuf), "406") << target;
    EXPECT_EQ(Chosen(target, kProtobuf + "," + kJson), kJson) << target;
  }
  const std::string partial = Unwrap(Get(kWidgets + "/w", kProtobuf + kAsMetadata).body, "PartialObjectMetadata");
  EXPECT_EQ(api::MetaView(partial).name(), "w");
}

TEST_F(NegotiationTest, ATableHasARowForEachObject) {
  const api::Json table = JsonOf(Get(kMaps, kJson + kAsTable));
  EXPECT_EQ(api::TextAt(table, "kind"), "Table");
  EXPECT_EQ(api::TextAt(table, "apiVersion"), "meta.k8s.io/v1");
  EXPECT_EQ(Each(table, "columnDefinitions", "name"), "Name Data Age");
  EXPECT_EQ(Each(table, "rows", "object.metadata.name"), "a b");
  EXPECT_EQ(api::JsonText(api::ArrayAt(api::ArrayAt(table, "rows").at(1), "cells")), R"(["b",2,"0s"])");

  const auto row_kind = [&](const std::string& query) {
    return Each(JsonOf(Get(kMaps + "/a" + query, kJson + kAsTable)), "rows", "object.kind");
  };
  EXPECT_EQ(row_kind(""), "PartialObjectMetadata");
  EXPECT_EQ(row_kind("?includeObject=Object"), "ConfigMap");
  EXPECT_EQ(row_kind("?includeObject=None"), "");
  EXPECT_EQ(api::TextAt(JsonOf(Get(kMaps + "/absent", kJson + kAsTable)), "kind"), "Status");
}

TEST_F(NegotiationTest, ADefinitionsTableShowsADateAndACustomObjectsAnAge) {
  DefineWidgets();
  const auto columns = [&](const std::string& target) {
    return Each(JsonOf(Get(target, kJson + kAsTable)), "columnDefinitions", "name");
  };
  EXPECT_EQ(columns("/apis/apiextensions.k8s.io/v1/customresourcedefinitions"), "Name Created At");
  EXPECT_EQ(columns(kWidgets), "Name Age");
}

TEST_F(NegotiationTest, MetadataOnlyLeavesOutTheRest) {
  const api::Json expected{{"kind", "PartialObjectMetadata"},
                           {"apiVersion", "meta.k8s.io/v1"},
                           {"metadata", JsonOf(Get(kMaps + "/a", kJson)).at("metadata")}};
  EXPECT_EQ(JsonOf(Get(kMaps + "/a", kJson + kAsMetadata)), expected);
  const api::Json list = JsonOf(Get(kMaps, kJson + kAsMetadataList));
  EXPECT_EQ(api::TextAt(list, "kind"), "PartialObjectMetadataList");
  EXPECT_EQ(api::ArrayAt(list, "items").at(0), expected);
  EXPECT_THAT(Unwrap(Get(kMaps, kProtobuf + kAsMetadataList).body, "PartialObjectMetadataList"),
              ::testing::Not(::testing::HasSubstr("three")));
}

TEST_F(NegotiationTest, AJsonWatchHasALineForEachEvent) {
  const std::unique_ptr<net::HttpReply> watch = Open(kMaps + "?watch=true", kJson);
  const api::Json a = JsonOf(Get(kMaps + "/a", kJson));
  EXPECT_EQ(NextLine(*watch), (api::Json{{"type", "ADDED"}, {"object", a}}));
  EXPECT_EQ(api::TextAt(NextLine(*watch), "object.metadata.name"), "b");
  Send("DELETE", kMaps + "/a");
  EXPECT_EQ(api::TextAt(NextLine(*watch), "type"), "DELETED");
  EXPECT_EQ(Chosen(kMaps + "?watch=true", kYaml), "406");
}

TEST_F(NegotiationTest, AWatchOfTablesSendsTheColumnsOnce) {
  const std::unique_ptr<net::HttpReply> watch = Open(kMaps + "?watch=true", kJson + kAsTable);
  EXPECT_EQ(Each(NextLine(*watch), "object.columnDefinitions", "name"), "Name Data Age");
  const api::Json second = NextLine(*watch);
  EXPECT_EQ(Each(second, "object.columnDefinitions", "name"), "");
  EXPECT_EQ(Each(second, "object.rows", "object.metadata.name"), "b");
}

TEST_F(NegotiationTest, AProtobufWatchPutsALengthBeforeEachEvent) {
  const std::unique_ptr<net::HttpReply> watch = Open(kMaps + "?watch=true", kProtobuf);
  EXPECT_EQ(net::Header(watch->headers(), "Content-Type"), kProtobuf + ";stream=watch");
  std::string unread;
  const auto take = [&](size_t count) {
    while (unread.size() < count) {
      const std::string_view piece = watch->Read(Patience()).value();
      if (piece.empty()) break;
      unread += piece;
    }
    return std::exchange(unread, unread.substr(count)).substr(0, count);
  };
  for (const char* name : {"a", "b"}) {
    size_t length = 0;
    for (const char byte : take(4)) length = length << 8 | static_cast<uint8_t>(byte);
    meta::v1::WatchEvent event;
    ASSERT_TRUE(event.ParseFromString(take(length)));
    EXPECT_EQ(event.type(), "ADDED");
    EXPECT_EQ(api::MetaView(Unwrap(event.object().raw(), "ConfigMap")).name(), name);
  }
}

TEST_F(NegotiationTest, ReadsABodyAsItsContentTypeSays) {
  core::v1::ConfigMap map;
  map.mutable_metadata()->set_name("e");
  EXPECT_EQ(Write("POST", kMaps, "application/json; charset=utf-8", R"({"metadata":{"name":"c"}})"), 201);
  EXPECT_EQ(Write("POST", kMaps, kYaml, "metadata:\n  name: d\n"), 201);
  EXPECT_EQ(Write("POST", kMaps, kProtobuf, api::ToEnvelope("v1", "ConfigMap", map.SerializeAsString())), 201);
  EXPECT_EQ(Each(JsonOf(Send("GET", kMaps)), "items", "metadata.name"), "a b c d e");

  const std::pair<std::string, std::string> patches[] = {
      {"json-patch+json", R"([{"op":"add","path":"/data/json","value":""}])"},
      {"merge-patch+json", R"({"data":{"merge":""}})"},
      {"strategic-merge-patch+json", R"({"data":{"strategic":""}})"},
      {"apply-patch+yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {apply: ''}}"},
  };
  for (const auto& [type, body] : patches)
    EXPECT_EQ(Write("PATCH", kMaps + "/a?fieldManager=test", "application/" + type, body), 200) << type;
  EXPECT_EQ(api::SortedJsonText(JsonOf(Send("GET", kMaps + "/a")).at("data")),
            R"({"apply":"","json":"","k":"one","merge":"","strategic":""})");
}

TEST_F(NegotiationTest, Answers415ToATypeThatTheRequestCannotTake) {
  const std::string body = R"({"metadata":{"name":"a"}})";
  const net::HttpResponse refused = Send("POST", kMaps, {{"Content-Type", "text/csv"}}, body);
  EXPECT_EQ(refused.status, 415);
  EXPECT_EQ(api::TextAt(JsonOf(refused), "reason"), "UnsupportedMediaType");
  EXPECT_EQ(Write("PUT", kMaps + "/a", "application/merge-patch+json", body), 415);
  EXPECT_EQ(Write("PATCH", kMaps + "/a", kJson, body), 415);
}

TEST_F(NegotiationTest, ADefinitionTakesAStrategicPatchButItsObjectsDoNot) {
  DefineWidgets();
  const std::string type = "application/strategic-merge-patch+json";
  const std::string label = R"({"metadata":{"labels":{"a":"b"}}})";
  EXPECT_EQ(Write("PATCH", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com", type, label),
            200);
  EXPECT_EQ(Write("PATCH", kWidgets + "/w", type, label), 415);
  EXPECT_EQ(Write("POST", kWidgets, kProtobuf, api::ToEnvelope("example.com/v1", "Widget", "")), 415);
}

std::string Gunzipped(std::string packed) {
  std::string plain(1 << 20, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  EXPECT_EQ(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

TEST_F(NegotiationTest, OnlyALargeReplyIsCompressed) {
  const net::Fields gzip = {{"Accept-Encoding", "deflate, gzip"}};
  EXPECT_EQ(Send("GET", kMaps, gzip).body, Send("GET", kMaps).body);
  std::string text;
  for (uint64_t i = 0; i < 12'000; ++i)
    text += fmt::format("x{:x}", Fingerprint(text.substr(text.size() - std::min<size_t>(text.size(), 20))));
  cluster_.Apply(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{k: {}}}}}", text))
      .value();
  for (const std::string& target : {kMaps, kMaps + "/a", kMaps + "?pretty=1"}) {
    const net::HttpResponse packed = Send("GET", target, gzip);
    EXPECT_EQ(net::Header(packed.headers, "Content-Encoding"), "gzip");
    EXPECT_TRUE(Gunzipped(packed.body) == Send("GET", target).body) << target;
  }
}

TEST_F(NegotiationTest, JsonIsIndentedOnRequestAndForCurl) {
  cluster_.Apply(R"({apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: '{"a": [1,\'}})").value();
  for (const std::string& target : {kMaps, kMaps + "/a", kMaps + "/absent", std::string("/api/v1")}) {
    const net::HttpResponse pretty = Send("GET", target + "?pretty=true");
    EXPECT_THAT(pretty.body, ::testing::StartsWith("{\n  \""));
    EXPECT_EQ(JsonOf(pretty), JsonOf(Send("GET", target)));
    EXPECT_EQ(Send("GET", target, {{"User-Agent", "curl/8"}}).body, pretty.body);
    EXPECT_EQ(Send("GET", target + "?pretty=false", {{"User-Agent", "curl/8"}}).body, Send("GET", target).body);
  }
}

TEST_F(NegotiationTest, HealthAnswersHeadAndListsItsChecks) {
  EXPECT_EQ(Send("HEAD", "/healthz").status, 200);
  EXPECT_EQ(Send("GET", "/readyz/storage").body, "ok");
  EXPECT_EQ(Send("GET", "/livez/etcd").body, "ok");
  EXPECT_EQ(Send("HEAD", "/version").status, 405);
  EXPECT_THAT(Send("GET", "/").body, HasSubstr(R"("/apis/apps/v1")"));
  EXPECT_EQ(Send("GET", "/readyz/other").status, 404);
  EXPECT_EQ(Send("GET", "/livez?verbose").body, "[+]ping ok\nlivez check passed\n");
  EXPECT_EQ(Send("GET", "/readyz?verbose&exclude=ping").body,
            "[+]ping excluded: ok\n[+]storage ok\nreadyz check passed\n");
}

TEST_F(NegotiationTest, ADeleteTakesItsOptionsFromTheBodyOrElseTheQuery) {
  EXPECT_EQ(Send("DELETE", kMaps + "/a?uid=other").status, 409);
  EXPECT_EQ(Send("DELETE", kMaps + "/a", {}, R"({"preconditions": {"uid": ""}})").status, 409);
  EXPECT_EQ(Send("DELETE", kMaps + "/a", {}, R"({"preconditions": {"resourceVersion": "0"}})").status, 409);
  EXPECT_EQ(Send("DELETE", kMaps + "/a?resourceVersion=1").status, 409);
  const net::HttpResponse deleted = Send("DELETE", kMaps + "/a?dryRun=All&uid=other", {}, "{}");
  EXPECT_THAT(std::string(net::Header(deleted.headers, "Warning")), ::testing::HasSubstr("dryRun"));
  EXPECT_EQ(Send("GET", kMaps + "/a").status, 404);
}

TEST_F(NegotiationTest, AListAtVersionZeroIgnoresItsLimit) {
  EXPECT_EQ(Each(JsonOf(Send("GET", kMaps + "?limit=1&resourceVersion=0")), "items", "metadata.name"), "a b");
}

}  // namespace
}  // namespace skiff::e2e
