#include "client/fault_warning.h"

#include <algorithm>

#include "base/text.h"

namespace skiff::client {

std::optional<std::string> UnservedResourceWarning(const v1::Fault& fault, const std::vector<api::Resource>& served) {
  const auto is_meant = [&](const api::Resource& resource) {
    const auto [name, subresource] = Cut(fault.resource(), '/');
    return resource.id.name == name && (subresource.empty() || resource.FindSubresource(subresource) != nullptr);
  };
  if (fault.resource().empty() || fault.resource() == "*" || std::ranges::any_of(served, is_meant)) return std::nullopt;
  return fmt::format(
      "the resource {:?} is not served, so this fault strikes nothing until it is; resources are spelt as in RBAC, "
      "such as deployments or deployments/scale",
      fault.resource());
}

}  // namespace skiff::client
