#include "kubelet/container_status.h"

#include <gtest/gtest.h>

#include "kubelet/testing/objects.h"

namespace skiff::kubelet {
namespace {

TEST(ContainerStatus, KeepsTheRunBeforeAsItsLastState) {
  const auto pod = FromYaml<core::v1::PodSpec>("containers: [{name: app, image: 'app:1'}]");
  core::v1::ContainerStatus status = InitialStatus(pod, pod.containers(0));
  EXPECT_EQ(status.state().waiting().reason(), "ContainerCreating");
  EXPECT_FALSE(FactsOf(ContainerRole::kMain, status).has_run);

  SetRunning(status, "first", NextRestartCount(status), Time(std::chrono::seconds(5)));
  SetTerminated(status, ContainerRole::kMain, ExitWith(3, Time(std::chrono::seconds(7))));
  const core::v1::ContainerStatus ended = status;
  EXPECT_EQ(ended.state().terminated().container_id(), "first");
  EXPECT_EQ(ended.state().terminated().started_at().seconds(), 5);

  SetWaiting(status, "CrashLoopBackOff", "");
  EXPECT_EQ(FactsOf(ContainerRole::kMain, status).exit_code, 3);
  core::v1::ContainerStatus cancelled = status;
  CancelRestart(cancelled);
  EXPECT_EQ(api::Encode(cancelled), api::Encode(ended));

  SetRunning(status, "second", NextRestartCount(status), Time());
  EXPECT_EQ(status.restart_count(), 1);
  EXPECT_EQ(status.last_state().terminated().exit_code(), 3);
  EXPECT_EQ(LastExit(status), nullptr);
  status.set_restart_count(INT32_MAX);
  EXPECT_EQ(NextRestartCount(status), INT32_MAX);
}

TEST(ContainerStatus, OnlyAnInitContainerThatSucceededIsReadyOnceItHasEnded) {
  const struct {
    ContainerRole role;
    int code;
    const char* reason;
    bool ready;
  } cases[] = {
      {ContainerRole::kInit, 0, "Completed", true},
      {ContainerRole::kInit, 1, "Error", false},
      {ContainerRole::kSidecar, 0, "Completed", false},
      {ContainerRole::kMain, 0, "Completed", false},
  };
  for (const auto& [role, code, reason, ready] : cases) {
    auto status = FromYaml<core::v1::ContainerStatus>("{ready: true, started: true, state: {running: {}}}");
    SetTerminated(status, role, ExitWith(code, Time()));
    EXPECT_EQ(status.state().terminated().reason(), reason);
    EXPECT_EQ(status.ready(), ready);
    EXPECT_FALSE(status.started());
  }
}

}  // namespace
}  // namespace skiff::kubelet
