// A ReadWriteOncePod claim serves one pod at a time.

#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {
namespace {

class VolumeRestrictions final : public Filter {
 public:
  VolumeRestrictions(std::vector<std::string> exclusive, const ClusterState& state) : exclusive_(std::move(exclusive)) {
    for (const std::string& path : exclusive_) users_ += state.UsersOfClaim(path);
  }

  std::optional<Rejection> CheckNode(const NodeInfo& /*node*/) const override {
    if (users_ == 0) return std::nullopt;
    return Resolvable(kPodClaims, "node(s) unavailable because another pod uses a ReadWriteOncePod claim");
  }

  void Suppose(const PlacedPod& pod, const NodeInfo& /*node*/, int sign) override {
    for (const std::string& path : exclusive_) users_ += sign * std::ranges::count(pod.info->claim_paths, path);
  }

 private:
  const std::vector<std::string> exclusive_;
  int64_t users_ = 0;
};

}  // namespace

std::unique_ptr<Filter> VolumeRestrictionsFilter(const IncomingPod& incoming, const ClusterState& state) {
  using Claim = core::v1::PersistentVolumeClaim;
  std::vector<std::string> exclusive;
  for (const std::string& path : incoming.info.claim_paths) {
    const Object* claim = state.cache().Find({&api::ResourceOf<Claim>(), path});
    if (claim != nullptr && Contains(claim->Decode<Claim>().spec().access_modes(), "ReadWriteOncePod")) {
      exclusive.push_back(path);
    }
  }
  if (exclusive.empty()) return nullptr;
  return std::make_unique<VolumeRestrictions>(std::move(exclusive), state);
}

}  // namespace skiff::controllers::scheduler
