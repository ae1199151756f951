#include "client/least_role.h"

#include <map>
#include <set>
#include <string>

namespace skiff::client {

api::Json LeastClusterRole(std::string_view name, const v1::Requests& requests) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> verbs_by_resource;
  for (const v1::RequestItem& item : requests.items()) {
    const std::string resource = item.resource() + (item.subresource().empty() ? "" : "/" + item.subresource());
    std::set<std::string>& verbs = verbs_by_resource[{item.group(), resource}];
    verbs.insert(item.verb());
    if (item.code() == 201) verbs.insert("create");  // As an apply may do.
  }
  api::JsonArray rules;
  for (const auto& [resource, verbs] : verbs_by_resource) {
    api::JsonObject rule;
    rule["apiGroups"].emplace_array().emplace_back(resource.first);
    rule["resources"].emplace_array().emplace_back(resource.second);
    rule["verbs"] = api::JsonArray(verbs.begin(), verbs.end());
    rules.push_back(std::move(rule));
  }
  return api::JsonObject{{"apiVersion", "rbac.authorization.k8s.io/v1"},
                         {"kind", "ClusterRole"},
                         {"metadata", api::JsonObject{{"name", name}}},
                         {"rules", std::move(rules)}};
}

}  // namespace skiff::client
