#include "containers/engine/runtime.h"

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "containers/engine/folders.h"
#include "net/http/url.h"

namespace skiff::containers {

std::string_view LabelOf(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? std::string_view() : found->second;
}

std::string_view EngineIdOf(std::string_view container_id) { return container_id.substr(container_id.rfind('/') + 1); }

Result<> MakeFolder(const std::filesystem::path& path, unsigned mode) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (!failure) std::filesystem::permissions(path, static_cast<std::filesystem::perms>(mode), failure);
  if (failure) return Fail(Reason::kInternalError, "cannot make {}: {}", path.string(), failure.message());
  return {};
}

Runtime::Runtime(Engine engine, const NodeOptions& options, std::filesystem::path folder)
    : engine_(std::move(engine)),
      cluster_id_(options.cluster_id),
      name_("skiff-" + cluster_id_.substr(0, 12)),
      options_(options),
      folder_(std::move(folder)) {}

Result<Runtime> Runtime::Open(const NodeOptions& options) {
  if (options.cluster_id.empty() || net::Escape(options.cluster_id) != options.cluster_id) {
    return Fail(Reason::kBadRequest, "\"{}\" cannot identify a cluster", Printable(options.cluster_id));
  }
  SKIFF_TRY(PauseCommand(SandboxRole::kGateway, options.service_cluster_ip_range));
  Engine engine = SKIFF_TRY(Engine::Connect(options.container_host));
  std::error_code ignored;
  std::filesystem::path folder = std::filesystem::absolute(std::filesystem::path(options.data_dir) / "pods", ignored);
  SKIFF_TRY(MakeFolder(folder, 0700));
  return Runtime(std::move(engine), options, std::move(folder));
}

Runtime Runtime::Within(std::shared_ptr<net::SocketGroup> group) const {
  Runtime runtime = *this;
  runtime.engine_ = engine_.Within(group);
  runtime.group_ = std::move(group);
  return runtime;
}

Labels Runtime::LabelsOf(std::string_view owner) const {
  Labels labels{{kClusterLabel, cluster_id_}};
  if (!owner.empty()) labels.emplace(kOwnerLabel, owner);
  return labels;
}

std::string Runtime::NameOf(const core::v1::Pod& pod) const {
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  return fmt::format("{}_{}_{}_{}", name_, metadata.namespace_(), metadata.name(), metadata.uid().substr(0, 8));
}

Result<> Runtime::EnsurePauseImage() const {
  if (!engine_.InspectImage(PauseImage()).Is(Reason::kNotFound)) return {};
  return engine_.ImportImage(PauseImage(), PauseArchive());
}

Result<InspectedContainer> Runtime::Inspect(std::string_view owner, std::string_view id) const {
  if (!id.empty()) {
    InspectedContainer container = SKIFF_TRY(engine_.Inspect(id));
    if (LabelOf(container.labels, kClusterLabel) == cluster_id_ && LabelOf(container.labels, kOwnerLabel) == owner) {
      return container;
    }
  }
  return Fail(Reason::kNotFound, "the pod has no container \"{}\"", Printable(id));
}

Result<CreatedContainer> Runtime::Create(std::string_view owner, std::string_view name,
                                         const api::JsonObject& config) const {
  Result<CreatedContainer> created = engine_.Create(name, config);
  if (created.ok()) return created;
  const Result<InspectedContainer> leftover = Inspect(owner, name);
  if (!leftover.ok()) return created;
  SKIFF_TRY(engine_.Remove(leftover->id));
  return engine_.Create(name, config);
}

Result<InspectedContainer> Runtime::StartSandbox(std::string_view owner, std::string_view name,
                                                 const api::JsonObject& config) const {
  Result<InspectedContainer> found = Inspect(owner, name);
  if (found.ok() ? found->running : !found.Is(Reason::kNotFound)) return found;
  SKIFF_TRY(MakeFolder(SandboxFolderOf(owner), 0777));
  const std::string id = found.ok() ? found->id : SKIFF_TRY(engine_.Create(name, config)).id;
  SKIFF_TRY(engine_.Start(id));
  SKIFF_TRY(AwaitSandbox(SandboxFolderOf(owner), *group_));
  return Inspect(owner, id);
}

Result<std::vector<std::string>> Runtime::Owners() const {
  std::set<std::string> owners;
  const std::vector<ListedContainer> containers = SKIFF_TRY(engine_.List(LabelsOf()));
  for (const ListedContainer& container : containers) owners.emplace(LabelOf(container.labels, kOwnerLabel));
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder_, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    owners.insert(entry->path().filename());
  }
  // Anyone can label a container, and an owner becomes part of a path that is removed.
  std::erase_if(owners,
                [](const std::string& owner) { return owner.empty() || owner.find_first_of("./") != owner.npos; });
  return std::vector<std::string>(owners.begin(), owners.end());
}

Result<int> Runtime::Remove(std::string_view owner) const {
  std::vector<ListedContainer> containers = SKIFF_TRY(engine_.List(LabelsOf(owner)));
  // Podman keeps a sandbox or a target for as long as another container refers to it.
  std::ranges::sort(containers, std::greater(), [](const ListedContainer& container) {
    return std::pair(container.labels.contains(kTargetLabel), container.labels.contains(kContainerLabel));
  });
  for (const ListedContainer& container : containers) SKIFF_TRY(engine_.Remove(container.id));
  const Result<> removed = RemoveFolder(*this, FolderOf(owner));
  if (removed.Is(Reason::kServiceUnavailable)) return removed.error();
  if (!removed.ok()) log::Warning("{}", removed.error().message);
  return static_cast<int>(containers.size());
}

Result<int> Runtime::RemoveEverything() const {
  const std::vector<std::string> owners = SKIFF_TRY(Owners());
  Result<int> total = 0;
  Loop().Spawn([&] {
    ForEachConcurrently(owners.size(), 8, [&](size_t i) {
      const Result<int> removed = Remove(owners[i]);
      if (total.ok()) total = removed.ok() ? Result<int>(*total + *removed) : removed;
    });
  });
  if (total.ok()) SKIFF_TRY(engine_.RemoveNetwork(network()));
  return total;
}

}  // namespace skiff::containers
