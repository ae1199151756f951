#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/random.h"
#include "containers/engine/engine.h"
#include "e2e/harness/cluster.h"
#include "e2e/tests/testing/private_podman.h"
#include "net/stream.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::e2e {

// A cluster whose node runs real containers, in an engine of its own.
class ContainerCluster : public ::testing::Test {
 protected:
  void SetUp() override {
    if (podman_.unavailable()) GTEST_SKIP() << "needs root, podman, runc and busybox-static";
    ASSERT_TRUE(podman_.serving()) << podman_.log();
    StartCluster(NodeKind::kContainers);
  }

  // On the same data as before.
  void StartCluster(NodeKind node, const std::string& controllers = "*") {
    Options options;
    options.data_dir = data_.path();
    options.serve = false;
    options.node = node;
    options.controllers = controllers;
    options.container_host = podman_.host();
    cluster_.emplace(options);
  }

  void Apply(std::string_view manifest) { cluster_->Apply(manifest).value(); }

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

  containers::Engine engine() const { return containers::Engine::Connect(podman_.host()).value(); }

  // A node port has to lie in a fixed range, where port 0 cannot pick it.
  static int FreeNodePort() {
    for (Random random;;) {
      const int port = 30000 + static_cast<int>(random.Below(2768));
      if (net::Listener::OnTcp("127.0.0.1", port).ok()) return port;
    }
  }

  const TemporaryFolder data_ = TemporaryFolder::Create().value();
  PrivatePodman podman_;
  std::optional<harness::Cluster> cluster_;
};

}  // namespace skiff::e2e
