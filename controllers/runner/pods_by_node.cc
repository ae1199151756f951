#include "controllers/runner/pods_by_node.h"

#include <algorithm>

#include "api/wire.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {

std::string_view NodeNameOf(const Object& pod) {
  return pod.pod.bound ? api::wire::Find(SpecBytes(pod), core::v1::PodSpec::kNodeNameFieldNumber).bytes : "";
}

std::string_view PodsByNode::Notice(const Delta& delta) {
  const std::string_view before = delta.before != nullptr ? NodeNameOf(*delta.before) : "";
  const std::string_view after = delta.after != nullptr ? NodeNameOf(*delta.after) : "";
  if (before == after) return after;
  if (const auto found = pods_.find(before); found != pods_.end()) {
    found->second.erase(&delta.object());
    if (found->second.empty()) pods_.erase(found);
  }
  if (!after.empty()) pods_[std::string(after)].insert(delta.after);
  return delta.after != nullptr ? after : before;
}

std::vector<const Object*> PodsByNode::On(std::string_view node) const {
  const auto found = pods_.find(node);
  if (found == pods_.end()) return {};
  std::vector<const Object*> pods(found->second.begin(), found->second.end());
  std::ranges::sort(pods, Cache::ByName());
  return pods;
}

}  // namespace skiff::controllers
