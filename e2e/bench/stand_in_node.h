#pragma once

#include <memory>
#include <string_view>

#include "e2e/bench/protobuf_driver.h"

namespace skiff::bench {

// Stands in for a kubelet, at as little cost as it can: each pod that is bound to it is ready at once, and gone as soon
// as it is deleted. It sends no heartbeats. All calls are made on one loop.
class StandInNode {
 public:
  static constexpr std::string_view kName = "skiff-bench";

  // Returns once the node is registered.
  static Result<std::unique_ptr<StandInNode>> Start(const client::Kubeconfig& config);
  explicit StandInNode(std::unique_ptr<ProtobufDriver> api) : api_(std::move(api)) {}
  ~StandInNode();

 private:
  Result<> Register();
  void Run();
  Result<> FollowPods();

  const std::unique_ptr<ProtobufDriver> api_;
  bool stopping_ = false;
  Signal stopped_;
  TaskGroup fiber_;
};

}  // namespace skiff::bench
