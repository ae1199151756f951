#include "client/kubeconfig.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <optional>

#include "base/file.h"

namespace skiff::client {
namespace {

using ::testing::HasSubstr;

class KubeconfigTest : public ::testing::Test {
 protected:
  KubeconfigTest() {
    SetVariable("KUBECONFIG", "");
    SetVariable("XDG_STATE_HOME", "");
    SetVariable("HOME", folder_.path());
  }

  ~KubeconfigTest() override {
    for (const auto& [name, value] : earlier_) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  void SetVariable(const char* name, const std::string& value) {
    const char* earlier = std::getenv(name);
    earlier_.emplace(name, earlier != nullptr ? std::optional<std::string>(earlier) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }

  std::string Save(const std::string& name, std::string_view text) {
    const std::filesystem::path path = folder_.path() / name;
    std::filesystem::create_directories(path.parent_path());
    WritePrivateFile(path, text, Durability::kUnsynced).value();
    return path;
  }

  TemporaryFolder folder_ = TemporaryFolder::Create().value();
  std::map<std::string, std::optional<std::string>> earlier_;
};

TEST_F(KubeconfigTest, ReadsBackWhatItWrites) {
  Kubeconfig written{
      "https://[::1]:6443", "[::1]:6444", "ca\n", "0123", "cert\n", "key\n", "yes", "ann: b", {"x", "y"}};
  written.as_uid = "7";
  written.as_extra = {{"a.b/c", "d"}, {"a.b/c", "e"}};
  const Kubeconfig read = LoadKubeconfig(Save("config", KubeconfigText(written))).value();
  EXPECT_EQ(KubeconfigText(read), KubeconfigText(written));
  EXPECT_EQ(read.grpc_address, "[::1]:6444");
  EXPECT_EQ(read.token, "0123");
  EXPECT_EQ(read.as_uid, "7");
  EXPECT_EQ(read.as_extra, written.as_extra);
  EXPECT_EQ(read.client_key_pem, "key\n");
}

TEST_F(KubeconfigTest, AsksForNoCompressionOnlyOnLoopback) {
  EXPECT_THAT(KubeconfigText({.server = "https://127.0.0.1:6443"}), HasSubstr("disable-compression: true"));
  EXPECT_THAT(KubeconfigText({.server = "https://far.example:6443"}), ::testing::Not(HasSubstr("compression")));
}

TEST_F(KubeconfigTest, PrefersThePathThenTheVariableThenTheDataFolder) {
  Save(".kube/config", KubeconfigText({.server = "https://never"}));
  EXPECT_THAT(LoadKubeconfig("").error().message, HasSubstr(".local/state/skiff/kubeconfig"));
  Save(".local/state/skiff/kubeconfig", KubeconfigText({.server = "https://default"}));
  EXPECT_EQ(LoadKubeconfig("")->server, "https://default");
  SetVariable("KUBECONFIG", Save("variable", KubeconfigText({.server = "https://variable"})));
  EXPECT_EQ(LoadKubeconfig("")->server, "https://variable");
  EXPECT_EQ(LoadKubeconfig(Save("flag", KubeconfigText({.server = "https://flag"})))->server, "https://flag");
}

TEST_F(KubeconfigTest, MergesFilesAndFindsPathsBesideTheOneThatNamesThem) {
  const std::string first = Save("first", R"(
current-context: one
contexts: [{name: one, context: {cluster: c, user: u}}, {name: two, context: {cluster: c, namespace: other}}]
clusters: [{name: c, cluster: {server: "https://first"}}])");
  const std::string second = Save("more/second", R"(
current-context: two
clusters: [{name: c, cluster: {server: "https://second"}}]
users: [{name: u, user: {token: stale, tokenFile: token}}])");
  Save("more/token", "secret\n");
  SetVariable("KUBECONFIG", first + ":" + (folder_.path() / "absent").string() + "::" + second);
  EXPECT_EQ(LoadKubeconfig("")->server, "https://first");
  EXPECT_EQ(LoadKubeconfig("")->token, "secret");
  EXPECT_EQ(LoadKubeconfig("", "two")->namespace_name, "other");
}

TEST_F(KubeconfigTest, NamesWhatIsWrong) {
  const std::string start = "current-context: a\ncontexts: [{name: a, context: {cluster: c, user: u}}]\n";
  const std::string with_cluster = start + "clusters: [{name: c, cluster: {server: s}}]\n";
  const std::map<std::string, std::string> mistakes = {
      {"[1, 2]", "has no current-context"},
      {"a: [", "line"},
      {start, "has no cluster named \"c\""},
      {start + "clusters: [{name: c, cluster: {certificate-authority-data: '!'}}]", "is not base64"},
      {start + "clusters: [{name: c, cluster: {certificate-authority-data: YQ==, insecure-skip-tls-verify: true}}]",
       "cannot be combined"},
      {start + "clusters: [{name: c, cluster: {proxy-url: 'socks5://p'}}]", "proxy-url must start with http://"},
      {with_cluster + "users: [{name: u, user: {client-key: a, client-key-data: YQ==}}]", "are both specified"},
      {with_cluster + "users: [{name: u, user: {as-groups: [a]}}]", "need a user"},
      {with_cluster + "users: [{name: u, user: {tokenFile: absent}}]", "tokenFile: cannot read"},
      {with_cluster + "users: [{name: u, user: {exec: {command: x}}}]", "signs in by \"exec\""},
      {with_cluster + "users: [{name: u, user: {client-key: absent}}]", "client-key: cannot read"},
  };
  for (const auto& [text, expected] : mistakes)
    EXPECT_THAT(LoadKubeconfig(Save("config", text)).error().message, HasSubstr(expected));
}

}  // namespace
}  // namespace skiff::client
