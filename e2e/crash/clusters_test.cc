#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>

#include <filesystem>
#include <string>

#include "base/file_descriptor.h"
#include "base/shell.h"
#include "client/data_dir_state.h"
#include "containers/testing/fake_engine.h"
#include "e2e/bench/manifests.h"
#include "e2e/crash/testing/processes.h"

namespace skiff::crash {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

class Clusters : public ::testing::Test {
 protected:
  Clusters() { std::filesystem::create_directory(home_); }
  ~Clusters() override { Shell("for each in $(skiff list -o name); do skiff delete --force --name $each; done"); }

  // The exit status and the output of a script, run in a home of its own.
  std::string Shell(const std::string& script) {
    const std::string path = std::filesystem::path(Skiff({})[0]).parent_path();
    const std::string set_up =
        fmt::format("unset KUBECONFIG DOCKER_HOST; export HOME={0} XDG_STATE_HOME={0} PATH={1}:$PATH; cd; ",
                    ShellWord(home_.string()), ShellWord(path));
    const std::filesystem::path output = folder_.path() / "output";
    std::filesystem::remove(output);
    const int status = (*ChildProcess::Start({"timeout", "100", "sh", "-ec", set_up + script}, output))->Wait();
    return fmt::format("{} {}", status, *ReadFile(output));
  }

  void Up(const std::string& flags = "", const std::string& name = "dev") {
    ASSERT_THAT(Shell(fmt::format("skiff up --name {} --detach {}", name, flags)), StartsWith("0 export KUBECONFIG="));
  }

  api::Json Status() { return *api::ParseJson(Shell("skiff status --name dev -o json").substr(2)); }
  std::string Field(std::string_view key) { return std::string(api::TextAt(Status(), key)); }
  std::unique_ptr<bench::HttpsDriver> Api() {
    return *bench::HttpsDriver::Connect(*client::LoadKubeconfig(dev_ / "kubeconfig"));
  }

  void Kill() {
    const pid_t pid = *client::LastHolderOf(dev_);
    ASSERT_EQ(kill(pid, SIGKILL), 0);
    ASSERT_EQ(flock(FileDescriptor(open((dev_ / "lock").c_str(), O_RDONLY)).number(), LOCK_SH), 0);
  }

  const TemporaryFolder folder_ = *TemporaryFolder::Create();
  const std::filesystem::path home_ = folder_.path() / "my home";
  const std::filesystem::path dev_ = home_ / "skiff-clusters/dev";
};

TEST_F(Clusters, KeepDataPortsAndFlagsAcrossRestarts) {
  Up("--nodes 3 --ui --tls-san a,b");
  Up("", "other");
  Api()->Fetch(ConfigMapCreation("kept")).value();
  const client::Kubeconfig before = *client::LoadKubeconfig(dev_ / "kubeconfig", "skiff-dev");
  EXPECT_EQ(Shell("skiff kubeconfig --name dev"), "0 " + *ReadFile(dev_ / "kubeconfig"));
  EXPECT_EQ(Shell("skiff down --name dev"), "0 Stopped the cluster dev\n");
  EXPECT_THAT(Shell("skiff list"), MatchesRegex("0 NAME +STATE +ADDRESS +NODE +AGE\n"
                                                "dev +stopped +" +
                                                before.server +
                                                " +sim +[0-9ms]+\n"
                                                "other +running +https://127.0.0.1:[0-9]+ +sim +[0-9ms]+\n"));
  EXPECT_THAT(Shell("skiff status --name dev"), StartsWith("1 NAME"));

  Up("--history-size 1Mi");
  EXPECT_THAT(Shell("skiff status --name dev"), StartsWith("0 NAME"));
  EXPECT_EQ(client::KubeconfigText(*client::LoadKubeconfig(dev_ / "kubeconfig")), client::KubeconfigText(before));
  EXPECT_THAT(Field("dashboard"), StartsWith("http://"));
  EXPECT_TRUE(Api()->Fetch({client::Verb::kGet, kConfigMaps, "default", "kept"}).ok());
  Shell("skiff down --name dev");
  Up("--ui=false");
  EXPECT_EQ(Field("dashboard"), "");
  const api::Json flags = api::ParseJson(*ReadFile(dev_ / "skiff.json"))->at("flags");
  EXPECT_EQ(api::JsonText(api::JsonArray{flags.at("--nodes"), flags.at("--tls-san"), flags.at("--history-size")}),
            R"([["3"],["a","b"],["1Mi"]])");
}

TEST_F(Clusters, RefuseANameThatIsTakenOrNoLabel) {
  EXPECT_THAT(Shell("skiff up --name ../x"), StartsWith("2 skiff: --name: \"../x\" is no DNS label"));
  EXPECT_THAT(Shell("skiff delete --name ''"), StartsWith("2 "));
  const std::string both = Shell("for i in 1 2; do skiff up --name dev --detach & done; wait");
  EXPECT_THAT(both, AllOf(HasSubstr("export KUBECONFIG="), HasSubstr("the name dev is taken")));
  EXPECT_EQ(Field("state"), "running");
  EXPECT_EQ(Shell("skiff status --name deb"), "1 skiff: there is no cluster named deb; --name can be dev\n");
}

TEST_F(Clusters, AFailedStartSaysWhyAndLeavesNothing) {
  EXPECT_THAT(Shell("skiff up --name dev --detach --node containers --container-host absent"),
              AllOf(StartsWith("1 skiff: "), HasSubstr(home_ / "absent")));
  EXPECT_FALSE(std::filesystem::exists(dev_));
}

TEST_F(Clusters, MoveFromATakenPortOnlyWhenToldAndTakeTheMergedContextAlong) {
  Up();
  const std::string address = Field("address");
  Shell("skiff kubeconfig --name dev --merge; skiff down --name dev");
  const auto squatter = *net::Listener::OnTcp("127.0.0.1", std::stoi(address.substr(address.rfind(':') + 1)));
  EXPECT_THAT(Shell("skiff up --name dev --detach"), MatchesRegex("1 .*in use.*`skiff up --name dev --port 0`\n"));
  Up("--port 0");
  EXPECT_NE(Field("address"), address);
  EXPECT_EQ(client::LoadKubeconfig(home_ / ".kube/config")->server, Field("address"));
}

TEST_F(Clusters, ADetachedOneHoldsNothingOfItsCaller) {
  // cat ends only once every copy of the pipe is closed.
  EXPECT_THAT(Shell("skiff up --name dev --detach 2>&1 3>&1 9>&1 | cat"), StartsWith("0 export"));
  const pid_t pid = static_cast<pid_t>(api::IntegerAt(Status(), "pid"));
  EXPECT_EQ(getsid(pid), pid);
  EXPECT_EQ(std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", pid)), "/");
}

TEST_F(Clusters, AKilledOnePassesForLiveNowhere) {
  Up();
  Kill();
  EXPECT_EQ(Field("state"), "stopped");
  for (const char* command : {"kubeconfig", "kubeconfig --merge", "ui --port 0", "backup file", "controller-manager"}) {
    EXPECT_THAT(Shell(fmt::format("KUBECONFIG={} skiff {}", ShellWord((dev_ / "kubeconfig").string()), command)),
                MatchesRegex("1 skiff: the cluster .*is not running.*"));
  }
  EXPECT_EQ(Shell("skiff down --name dev"), "0 The cluster dev was not running\n");
  EXPECT_FALSE(std::filesystem::exists(dev_ / "kubeconfig"));
}

TEST_F(Clusters, NoSignalGoesToAProcessThatOnlyHasTheId) {
  const auto bystander = *ChildProcess::Start({"sleep", "600"}, folder_.path() / "bystander");
  std::filesystem::create_directories(dev_);
  WritePrivateFile(dev_ / "lock", client::LockFileText(bystander->pid())).value();
  EXPECT_EQ(Shell("skiff down --name dev"), "0 The cluster dev was not running\n");
  const FileDescriptor held(open((dev_ / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(flock(held.number(), LOCK_EX), 0);
  EXPECT_THAT(Shell("skiff down --name dev"), MatchesRegex("1 .*another user or container.*"));
  EXPECT_EQ(bystander->Stop(SIGKILL), 128 + SIGKILL);
}

TEST_F(Clusters, FollowKubeconfigAndNeverFallBackOnTheDefault) {
  ASSERT_THAT(Shell("skiff up --detach --port 0 --grpc-port 0"), StartsWith("0 "));
  EXPECT_EQ(Shell(R"sh(eval "$(skiff up --name dev -d)"; skiff down; skiff down)sh"),
            "0 Stopped the cluster dev\nThe cluster dev was not running\n");
  Up();
  EXPECT_THAT(Shell("export KUBECONFIG=mine; skiff kubeconfig --name dev --merge; skiff delete; skiff delete"),
              MatchesRegex("1 Merged .*\nDeleted the cluster dev\nskiff: KUBECONFIG leads to no skiff cluster.*"));
  EXPECT_EQ(Shell("skiff list -o name; skiff down"), "0 default\nStopped the cluster\n");
}

TEST_F(Clusters, MergeWhereKubectlWouldAndDeleteFromThere) {
  Up();
  WritePrivateFile(home_ / "first", "# Mine.\nusers:\n- name: me\n").value();
  EXPECT_THAT(Shell("KUBECONFIG=absent:first:last skiff kubeconfig --name dev --merge"), HasSubstr(home_ / "first"));
  EXPECT_EQ(client::LoadKubeconfig(home_ / "first")->server, Field("address"));
  WritePrivateFile(home_ / "front", "").value();
  Shell("KUBECONFIG=front:first skiff kubeconfig --name dev --merge");
  EXPECT_EQ(*ReadFile(home_ / "front"), "current-context: skiff-dev\n");

  EXPECT_THAT(Shell("cp first whole; echo '[' >>first; skiff delete --name dev"),
              MatchesRegex("1 .*/first: .* line .*--force.*"));
  EXPECT_EQ(Shell("mv whole first; skiff delete --name dev"), "0 Deleted the cluster dev\n");
  EXPECT_EQ(
      Shell("cat front first; ls"),
      "0 current-context: \"\"\n"
      "# Mine.\nusers:\n- name: me\nclusters: []\ncontexts: []\ncurrent-context: \"\"\nfirst\nfront\nskiff-clusters\n");
  EXPECT_FALSE(std::filesystem::exists(dev_));
}

TEST_F(Clusters, DeleteOnlyWhatIsSkiffs) {
  EXPECT_THAT(Shell("mkdir -p mine/pods; echo 1 >mine/lock; skiff delete --data-dir mine"),
              HasSubstr("not a cluster's data folder"));
  EXPECT_THAT(Shell("skiff up -d --port 0 --grpc-port 0 --data-dir mine; skiff delete --data-dir mine; ls mine"),
              ::testing::EndsWith("its folder stays, with what is not skiff's\npods\n"));
  std::filesystem::create_directories(dev_ / "mine");
  EXPECT_THAT(Shell("skiff up --name dev -d"), HasSubstr("which is not skiff's"));
  EXPECT_THAT(
      Shell("unset XDG_STATE_HOME; skiff up -d --port 0 --grpc-port 0 >/dev/null; skiff delete; ls .local/state"),
      "0 Deleted the cluster default\n");
}

TEST_F(Clusters, StayWithTheirEngineAndDeleteTheirContainers) {
  containers::FakeEngine engine(containers::RealTimer());
  Shell(fmt::format("DOCKER_HOST={} skiff up --name dev -d --node containers; skiff down --name dev",
                    engine.options().container_host));
  ASSERT_THAT(Shell("DOCKER_HOST=$HOME/absent skiff up --name dev -d"), StartsWith("0 "));
  EXPECT_EQ(Field("node"), "containers");
  constexpr char kPod[] = R"({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "app", "image": "a:1"}]}})";
  Api()->Fetch(bench::Creation({"", "v1", "pods"}, "default", kPod)).value();
  ASSERT_EQ(engine.Until("start app"), "start sandbox, start app");
  EXPECT_EQ(Shell("DOCKER_HOST=$HOME/absent skiff delete --name dev"), "0 Deleted the cluster dev\n");
  EXPECT_THAT(engine.Containers(), ::testing::IsEmpty());
  EXPECT_FALSE(std::filesystem::exists(dev_));
}

TEST_F(Clusters, HaveABoundedLogThatCanBeFollowed) {
  Up("--log-level debug");
  const auto follower =
      *ChildProcess::Start(Skiff({"logs", "--follow", "--data-dir", dev_}), folder_.path() / "followed");
  const auto api = Api();
  const auto log = [&](const std::string& name) {
    EXPECT_FALSE(api->Fetch({client::Verb::kGet, kConfigMaps, "default", name}).ok());
  };
  log("first");
  for (int i = 0; i < 200; ++i) log(std::string(50'000, 'x'));
  log("last");
  EXPECT_TRUE(follower->Running());
  Shell("skiff down --name dev");
  EXPECT_EQ(follower->Wait(), 0);
  const std::string kept = Shell("skiff logs --name dev");
  EXPECT_THAT(kept.size(), AllOf(::testing::Gt(4U << 20), ::testing::Le(8U << 20)));
  EXPECT_EQ(kept.find("/first"), std::string::npos);
  for (const std::string& text : {kept, *ReadFile(folder_.path() / "followed")})
    EXPECT_THAT(text.substr(text.size() - 1000), MatchesRegex(".*/last.*stopping on signal 15\n.*"));
}

}  // namespace
}  // namespace skiff::crash
