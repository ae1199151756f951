#include "skiff/clusters/kubeconfig_file.h"

#include <gmock/gmock.h>

#include "api/text/yaml.h"
#include "base/file.h"
#include "base/random.h"
#include "client/kubeconfig.h"
#include "skiff/clusters/kubeconfig_entries.h"
#include "skiff/clusters/yaml_edit.h"

namespace skiff::clusters {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using namespace std::string_literals;

constexpr char kWork[] = R"(# Mine.
apiVersion: v1
kind: Config
x-unknown: {mode: 0644, when: 2024-01-31}
current-context: work  # Careful.

clusters:
  # The real one.
  - name: work
    cluster:
      server: https://work.example
      extensions: [{name: a, extension: {b: c}}]

contexts:
- context: {cluster: work, user: me}
  name: work
users:
-   name: me
    user:
      exec:
        command: 'sign in'
        args:
        - |
          # No comment.
# The end.
)";

class KubeconfigFileTest : public ::testing::Test {
 protected:
  void Save(std::string_view text) { WritePrivateFile(path_, text, Durability::kUnsynced).value(); }
  std::string Text() { return ReadFile(path_).value(); }

  Result<> Merge(const std::string& server = "https://127.0.0.1:1") {
    const api::Json own = *api::ParseYaml(client::KubeconfigText(
        {.server = server, .grpc_address = "127.0.0.1:2", .token = "1e3", .data_dir = "/a b", .name = "skiff-dev"}));
    const auto change = [&](api::JsonObject& config) {
      config["current-context"] = "skiff-dev";
      return AddEntries(config, own);
    };
    return ChangeUsersKubeconfig(path_, change, {});
  }

  void Unmerge(const std::string& then_select) {
    const auto change = [&](api::JsonObject& config) {
      UnselectIfGone(config, RemoveEntries(config, "skiff-dev"));
      EXPECT_EQ(config["current-context"], "");
      config["current-context"] = then_select;
      return Result<>();
    };
    ChangeUsersKubeconfig(path_, change).value();
  }

  void ExpectMerged() {
    const client::Kubeconfig config = *client::LoadKubeconfig(path_);
    EXPECT_EQ(config.token, "1e3");
    EXPECT_EQ(config.data_dir, "/a b");
  }

  const TemporaryFolder folder_ = *TemporaryFolder::Create();
  const std::filesystem::path path_ = folder_.path() / "config";
};

TEST_F(KubeconfigFileTest, MergingAndRemovingLeaveEveryOtherByte) {
  std::string with_crlf;
  for (const char c : std::string_view(kWork)) with_crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (const std::string& saved : {std::string(kWork), with_crlf, "---\n"s + kWork + "---\nsecond: document\n"}) {
    Save(saved);
    Merge().value();
    ExpectMerged();
    Merge("https://127.0.0.1:3").value();
    EXPECT_EQ(client::LoadKubeconfig(path_)->server, "https://127.0.0.1:3");
    Unmerge("work");
    EXPECT_EQ(Text(), saved);
  }
}

TEST_F(KubeconfigFileTest, MergesIntoFilesHoweverTheyWereSaved) {
  Merge().value();  // Into none.
  ExpectMerged();
  for (const std::string& saved :
       {""s, "# Later"s, "null\n"s, "{}"s, "\xef\xbb\xbfkind: Config"s, "\xff\xfex\0:\0 \0y\0"s,
        "clusters: null\ncontexts: []\nusers:\ncurrent-context: \"\"\n"s, "{users: [{name: me, user: {token: a}}]}"s,
        "users: [{name: me, user: {token: a}}]\n...\n"s, "x: &list []\nusers: *list\n"s, "  kind: Config\n"s}) {
    SCOPED_TRACE(saved);
    Save(saved);
    const api::JsonObject before = *ReadUsersKubeconfig(path_);
    Merge().value();
    ExpectMerged();
    Unmerge("");
    const api::JsonObject after = *ReadUsersKubeconfig(path_);
    for (const auto& field : before) EXPECT_TRUE(field.value().is_null() || after.at(field.key()) == field.value());
  }
}

TEST_F(KubeconfigFileTest, JsonStaysJson) {
  const api::Json before = *api::ParseYaml(kWork);
  Save(api::JsonText(before));
  Merge().value();
  ExpectMerged();
  Unmerge("work");
  EXPECT_EQ(*api::ParseJson(Text()), before);
}

TEST_F(KubeconfigFileTest, KeepsWhatTheUserHasAddedAndRemovesARenamedContext) {
  Save(
      "contexts:\n- {name: skiff-dev, context: {cluster: skiff-dev, namespace: shop}}\n"
      "- {name: mine, context: {cluster: skiff-dev, user: skiff-dev}}\n");
  Merge().value();
  EXPECT_EQ(client::LoadKubeconfig(path_)->namespace_name, "shop");
  Unmerge("");
  EXPECT_THAT(Text(), StartsWith("contexts: []\n"));
}

TEST_F(KubeconfigFileTest, KeepsALinkAndTheMode) {
  const std::filesystem::path real = folder_.path() / "real";
  std::filesystem::create_symlink("real", path_);
  Merge().value();
  EXPECT_EQ(std::filesystem::status(real).permissions(), std::filesystem::perms(0600));
  std::filesystem::permissions(real, std::filesystem::perms(0640));
  Unmerge("");
  EXPECT_TRUE(std::filesystem::is_symlink(path_));
  EXPECT_EQ(std::filesystem::status(real).permissions(), std::filesystem::perms(0640));
}

TEST_F(KubeconfigFileTest, LeavesAloneWhatItCannotChangeAndSaysWhy) {
  for (const auto& [saved, expected] : std::map<std::string, std::string>{
           {"kind: Config\nusers:\n\t- name: me\n", "line 3"},
           {"{\"users\": [\n}", "line 2"},
           {"kind: Config\nusers: {me: a}\n", "line 2: users must be a list"},
           {"users:\n- name: a\n- me\n", "line 3: users[1] must be a mapping"},
           {"kind: Pod\n", "line 1: kind must be Config"},
           {"words\n", "must be a mapping"},
           {"{a: b}\n---\nc: d\n", "without loss"},
           {"clusters: [{name: skiff-dev, cluster: {server: a}}]", "taken by a cluster"},
           {"contexts: [{name: skiff-dev, context: {cluster: a}}]", "taken by a context"},
           {"contexts: [{name: a, context: {cluster: a, user: skiff-dev}}]", "taken by a user"}}) {
    Save(saved);
    EXPECT_THAT(Merge().error().message, AllOf(StartsWith(path_), HasSubstr(expected)));
    EXPECT_EQ(Text(), saved);
  }
  std::filesystem::remove(path_);
  std::filesystem::create_directory(path_);
  EXPECT_THAT(Merge().error().message, HasSubstr("not a regular file"));
}

TEST_F(KubeconfigFileTest, RespectsKubectlsLock) {
  const std::string lock = path_.string() + ".lock";
  WritePrivateFile(lock, "").value();
  EXPECT_THAT(Merge().error().message, StartsWith(lock + " exists"));
  EXPECT_FALSE(std::filesystem::exists(path_));
  EXPECT_TRUE(std::filesystem::remove(lock));
  Merge().value();
  EXPECT_FALSE(std::filesystem::exists(lock));
}

TEST(EditYamlTest, KeepsTheCommentsOfAnyListInBlockStyle) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const std::string indent(random.Below(3), ' ');
    std::string text = "list: # c\n";
    api::JsonArray wanted;
    for (int i = static_cast<int>(random.Below(5)); i > 0; --i) {
      text += fmt::format("{0}-{1} id: {2}\n{3}{0}  sub:\n{0}  - x\n{3}", indent,
                          random.Below(2) != 0 ? "" : "\n " + indent, i, random.Below(2) != 0 ? "" : "\n# c\n");
      if (random.Below(3) == 0) wanted.emplace_back(random.Suffix(5));
      if (random.Below(3) != 0) wanted.push_back(api::JsonObject{{"id", i}, {"sub", api::JsonArray(1, "x")}});
    }
    text += "last: 1 # c";
    const std::optional<std::string> edited = EditYaml(text, {{"list", wanted}, {"last", 2}, {"new", 3}});
    ASSERT_TRUE(edited) << text;
    EXPECT_EQ(api::ArrayAt(*api::ParseYaml(*edited), "list"), wanted) << text;
    EXPECT_EQ(std::ranges::count(*edited, '#'), std::ranges::count(text, '#')) << text;
  }
}

}  // namespace
}  // namespace skiff::clusters
