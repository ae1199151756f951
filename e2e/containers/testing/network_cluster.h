#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/text.h"
#include "e2e/containers/testing/container_cluster.h"

namespace skiff::e2e {

// For the tests of pods' networks, which run commands inside pods and on the host.
class NetworkCluster : public ContainerCluster {
 protected:
  // Where scripts/fetch-programs puts it. Empty if it is not there.
  static std::string Fetched(const std::string& program) {
    const std::filesystem::path path = std::filesystem::absolute("build/programs/bin") / program;
    return std::filesystem::exists(path) ? path.string() : "";
  }

  void MakeToolsImage() { engine_.Run("image localhost/tools:1 curl dig jq socat").value(); }

  // A file in testing/manifests.
  void ApplyManifests(const std::string& name) {
    const std::string text = ReadFile("e2e/containers/testing/manifests/" + name).value();
    constexpr std::string_view kSeparator = "\n---\n";
    for (size_t start = 0; start < text.size();) {
      const size_t end = std::min(text.find(kSeparator, start), text.size());
      Apply(text.substr(start, end - start));
      start = end + kSeparator.size();
    }
  }

  // What a line of shell prints, or how it failed.
  std::string OnHost(std::string_view line) {
    const Result<std::string> output = engine_.Run(line);
    return output.ok() ? std::string(Trim(*output)) : output.error().message;
  }

  std::string InPod(const std::string& pod, std::string_view script) { return std::string(Trim(RunIn(pod, script))); }

  ::testing::AssertionResult SoonPrints(const std::function<std::string()>& run, std::string_view expected) {
    std::string last;
    ::testing::AssertionResult printed = Soon([&] { return (last = run()) == expected; });
    return printed << "It last printed: " << last;
  }

  // As with a rootless engine, the host then cannot reach any pod's address. What it relays for pods still passes,
  // once the reverse path filter, which obeys the same rule, is off.
  void RemoveRoutesToPods() {
    engine_.Run("echo 0 | tee /proc/sys/net/ipv4/conf/*/rp_filter && ip rule add iif lo prohibit").value();
  }
};

}  // namespace skiff::e2e
