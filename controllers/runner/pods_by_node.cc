#include "controllers/runner/pods_by_node.h"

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
    found->second.erase(delta.before);
    if (found->second.empty()) pods_.erase(found);
  }
  if (!after.empty()) pods_[std::string(after)].insert(delta.after);
  return delta.after != nullptr ? after : before;
}

const Cache::Objects& PodsByNode::On(std::string_view node) const {
  static const Cache::Objects none;
  const auto found = pods_.find(node);
  return found == pods_.end() ? none : found->second;
}

}  // namespace skiff::controllers
