#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "containers/engine/output.h"
#include "containers/engine/runtime.h"
#include "e2e/containers/testing/private_engine.h"
#include "e2e/harness/cluster.h"
#include "net/stream.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::e2e {

// A cluster whose node runs real containers, in an engine of its own.
class ContainerCluster : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (engine_.unavailable()) GTEST_SKIP() << "needs root, and what `scripts/setup test` fetches";
    ASSERT_TRUE(engine_.serving()) << engine_.log();
    StartCluster(NodeKind::kContainers);
  }

  // On the same data as before.
  void StartCluster(NodeKind node, const std::string& controllers = "*") {
    Options options;
    options.data_dir = data_.path();
    options.node = node;
    options.controllers = controllers;
    options.container_host = engine_.host();
    options.resolv_conf = resolv_conf();
    cluster_.emplace(options);
  }

  // Stands for the host's. Until a test writes it, no name outside the cluster resolves.
  std::filesystem::path resolv_conf() const { return engine_.folder() / "resolv.conf"; }

  void Apply(std::string_view manifest) { cluster_->Apply(manifest).value(); }

  // A pod of one container, with further fields for it and for the spec.
  void ApplyPod(std::string_view name, std::string_view script, std::string_view container = "",
                std::string_view spec = "") {
    Apply(fmt::format(R"({{apiVersion: v1, kind: Pod, metadata: {{name: {}}}, spec: {{
        containers: [{{name: app, image: "localhost/busybox:1", command: [sh, -c, '{}'], {}}}], {}}}}})",
                      name, script, container, spec));
  }

  // Real processes keep real time, so there is nothing for it but to ask again.
  ::testing::AssertionResult Soon(const std::function<bool()>& holds) {
    for (const Deadline deadline = After(std::chrono::seconds(90)); After({}) < deadline;) {
      if (holds()) return ::testing::AssertionSuccess();
      SleepUntil(After(std::chrono::milliseconds(50)));
    }
    return ::testing::AssertionFailure() << "it never came about. Events:\n" << EventLines();
  }

  std::string EventLines() {
    std::string lines;
    for (const core::v1::Event& event : cluster_->Objects<core::v1::Event>().List().value()) {
      lines += fmt::format("{} {}: {}\n", event.involved_object().name(), event.reason(), event.message());
    }
    return lines;
  }

  ::testing::AssertionResult SoonAnEventSays(std::string_view text) {
    return Soon([&] { return EventLines().find(text) != std::string::npos; });
  }

  core::v1::PodStatus StatusOf(const std::string& pod) { return cluster_->pods().Get(pod)->status(); }

  core::v1::ContainerStatus ContainerOf(const std::string& pod, int index = 0) {
    const core::v1::PodStatus status = StatusOf(pod);
    return index < status.container_statuses_size() ? status.container_statuses(index) : core::v1::ContainerStatus();
  }

  std::string LogOf(const std::string& pod, const client::LogOptions& options) {
    const auto stream = cluster_->client().OpenLog("default", pod, options);
    if (!stream.ok()) return stream.error().message;
    std::string text;
    for (std::string more; !(more = (*stream)->Read().value()).empty();) text += more;
    return text;
  }

  // The output of a script in a running pod's first container.
  std::string RunIn(const std::string& pod, std::string_view script) {
    const std::string id(containers::EngineIdOf(ContainerOf(pod).container_id()));
    const auto process = engine().Exec(id, {.command = {"sh", "-c", std::string(script)}}, kNever);
    if (!process.ok()) return process.error().message;
    return containers::CollectOutput(process->reply->upgraded(), 1 << 20, kNever).value();
  }

  ::testing::AssertionResult SoonReady(const std::string& pod) {
    return Soon([&] { return cluster_->pods().Get(pod).ok() && ContainerOf(pod).ready(); });
  }

  ::testing::AssertionResult SoonDeleted(const std::string& pod) {
    const std::string uid = cluster_->pods().Get(pod)->metadata().uid();
    cluster_->pods().Delete(pod).value();
    return Soon([&] { return cluster_->pods().Get(pod).value_or({}).metadata().uid() != uid; });
  }

  containers::Engine engine() const { return containers::Engine::Connect(engine_.host()).value(); }

  static constexpr std::string_view kIdle = "trap exit TERM; sleep 9999 & wait";

  const TemporaryFolder data_ = TemporaryFolder::Create().value();
  PrivateEngine engine_{GetParam()};
  std::optional<harness::Cluster> cluster_;
};

// Has each TEST_P of a suite run once on each engine, as On/SUITE.NAME/podman and On/SUITE.NAME/docker.
#define SKIFF_ON_EACH_ENGINE(suite) \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("podman", "docker"), [](const auto& run) { return run.param; })

}  // namespace skiff::e2e
