#include "e2e/harness/cluster.h"

#include <algorithm>

#include "api/sim/nodes.h"
#include "api/text/file_encoding.h"
#include "api/text/yaml.h"
#include "apiserver/local_client.h"
#include "apiserver/request/identities.h"
#include "skiff/control_plane.h"

namespace skiff::harness {
namespace {

Result<> SetNodeFault(const client::Typed<core::v1::Node>& nodes, const std::string& name, std::string_view json) {
  const core::v1::Node node = SKIFF_TRY(nodes.Get(name));
  if (!api::IsSimulatedNode(node.metadata())) return Fail(Reason::kBadRequest, "node {:?} is not simulated", name);
  SKIFF_TRY(nodes.Patch(name, fmt::format(R"({{"metadata":{{"annotations":{{"sim.skiff/fault":{}}}}}}})", json)));
  return {};
}

}  // namespace

Options Deterministic(uint64_t seed) {
  Options options;
  options.serve = false;
  options.storage = StorageKind::kMemory;
  options.manual_clock = true;
  options.seed = seed;
  options.lockstep = true;
  return options;
}

Cluster::Cluster(Options options) : plane_(ControlPlane::Start(std::move(options)).value()) {}

Cluster::~Cluster() = default;

client::Client& Cluster::client() { return plane_->client(); }

client::Controls& Cluster::controls() { return plane_->controls(); }

const Clock& Cluster::clock() const { return plane_->clock(); }

Result<client::Response> Cluster::Apply(std::string_view manifest, std::string field_manager) {
  std::string converted;
  manifest = SKIFF_TRY(api::DecodeSavedText(manifest, converted));
  const api::Json object = SKIFF_TRY(api::ParseJsonOrYaml(manifest));
  const std::string_view api_version = api::TextAt(object, "apiVersion");
  const std::string_view kind = api::TextAt(object, "kind");
  const std::vector<api::Resource> resources = SKIFF_TRY(client().Discover());
  const auto resource = std::ranges::find_if(resources, [&](const api::Resource& candidate) {
    return candidate.type.api_version == api_version && candidate.type.kind == kind;
  });
  if (resource == resources.end()) return Fail(Reason::kNotFound, "no kind {:?} is served in {:?}", kind, api_version);

  client::Request request{client::Verb::kPatch, resource->id};
  request.namespace_name = api::TextAt(object, "metadata.namespace");
  if (request.namespace_name.empty()) request.namespace_name = "default";
  request.name = api::TextAt(object, "metadata.name");
  request.format = client::BodyFormat::kApply;
  request.body = manifest;
  request.field_manager = std::move(field_manager);
  request.field_validation = client::FieldValidation::kStrict;
  return client().Do(std::move(request));
}

Result<> Cluster::FailNode(const std::string& name) { return SetNodeFault(nodes(), name, R"("down")"); }

Result<> Cluster::RecoverNode(const std::string& name) { return SetNodeFault(nodes(), name, "null"); }

void Cluster::RestartControllers() { plane_->RestartControllers(); }

std::string Cluster::kubeconfig() const { return plane_->kubeconfig(); }

std::unique_ptr<client::Client> Cluster::ClientFor(const std::string& user) {
  const client::Identity identity{
      user, {std::string(apiserver::kAdministrators), std::string(apiserver::kAuthenticatedGroup)}};
  return apiserver::LocalClient(*plane_->registry(), identity, user);
}

std::string Cluster::KubeconfigFor(const std::string& user) { return plane_->KubeconfigFor(user).value(); }

}  // namespace skiff::harness
