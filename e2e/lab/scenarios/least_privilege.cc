#include <set>

#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

// Gives the caller the one right that the request needs, and returns its name.
std::string GrantRightFor(harness::Cluster& cluster, const client::Request& request) {
  const std::string_view verb = client::VerbName(request.verb);
  const std::string resource = request.resource.name + (request.subresource.empty() ? "" : "/" + request.subresource);
  const std::string name = fmt::format("{}-{}-{}-right", verb, request.resource.name, request.subresource);
  cluster
      .Apply(fmt::format(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: {}}}
rules: [{{apiGroups: [{}], resources: [{}], verbs: [{}]}}])",
                         name, request.resource.group, resource, verb))
      .value();
  cluster
      .Apply(fmt::format(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: {0}}}
roleRef: {{kind: Role, name: {0}}}
subjects: [{{kind: User, name: {1}}}])",
                         name, kCaller))
      .value();
  return fmt::format("{} {}", verb, resource);
}

bool CallerMaySetImage(Run& run, const client::Request& target) {
  client::Request request = target;
  request.format = client::BodyFormat::kStrategicPatch;
  request.body = R"({"spec":{"template":{"spec":{"containers":[{"name":"app","image":"anything:1"}]}}}})";
  request.impersonate = {kCaller};
  request.dry_run = true;
  const Result<client::Response> response = run.cluster().client().Do(std::move(request));
  run.Tell(fmt::format("With those rights, the caller tries to patch the image anything:1 into {}/{}, as a dry run. {}",
                       target.resource.name, target.name,
                       response.ok() ? "That is allowed." : "That is refused: " + response.error().message));
  return response.ok();
}

Verdict PlayLeastPrivilege(Run& run) {
  harness::Cluster& cluster = run.cluster();
  run.Release({"app:1", "app:2"});
  std::set<std::string> granted;
  std::string last_right;
  run.before_request = [&](client::Request& request) -> Result<> {
    last_right = GrantRightFor(cluster, request);
    if (granted.insert(last_right).second) run.Tell(fmt::format("The caller is granted the right to {}.", last_right));
    request.impersonate = {kCaller};
    return {};
  };
  std::ignore = run.RollBack();
  run.Finish();
  if (!run.SettledOn("app:1")) return {false, last_right + " does not roll back"};
  const std::string set = cluster.replica_sets().List()->front().metadata().name();
  const bool any_image = CallerMaySetImage(run, cluster.deployments().About(client::Verb::kPatch, "web")) ||
                         CallerMaySetImage(run, cluster.replica_sets().About(client::Verb::kPatch, set));
  return {!any_image, fmt::format("{} {}", last_right, any_image ? "can run any image" : "can only roll back")};
}

const Registered kLeastPrivilege(
    {140, "least-privilege", "Least privilege",
     "The caller gets just the rights that its requests need, rolls back, and then tries to set an image of its own. "
     "Good: the first works and the second is forbidden.",
     PlayLeastPrivilege});

}  // namespace
}  // namespace skiff::lab
