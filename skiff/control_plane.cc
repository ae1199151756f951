#include "skiff/control_plane.h"

#include <future>

#include "api/resource.h"
#include "api/schema.h"
#include "apiserver/aggregator/aggregator.h"
#include "apiserver/local_client.h"
#include "apiserver/setup.h"
#include "base/log.h"
#include "base/text.h"
#include "controllers/restartable_manager.h"
#include "controllers/runner/failures.h"
#include "net/tls/crypto.h"
#include "skiff/api_options.h"
#include "skiff/api_server_address.h"
#include "skiff/container_node.h"
#include "skiff/data_dir.h"
#include "skiff/fronts.h"
#include "skiff/further_users.h"
#include "skiff/manager_options.h"
#include "skiff/open_store.h"

namespace skiff {
namespace {

Clock ClockFor(const Options& options) {
  if (!options.manual_clock) return Clock();
  if (options.seed) return Clock(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1));
  return Clock(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

// Schemas are built on first use. Every start needs these, so they are built while it waits for its keys.
void PrepareCommonSchemas() {
  static constexpr std::string_view kCommonKinds[] = {"APIService",
                                                      "ClusterRole",
                                                      "ClusterRoleBinding",
                                                      "ConfigMap",
                                                      "Deployment",
                                                      "Endpoints",
                                                      "EndpointSlice",
                                                      "Event",
                                                      "FlowSchema",
                                                      "IPAddress",
                                                      "Namespace",
                                                      "Node",
                                                      "Pod",
                                                      "PriorityLevelConfiguration",
                                                      "ReplicaSet",
                                                      "Service"};
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (Contains(kCommonKinds, resource.type.kind)) api::SchemaOf(*resource.type.prototype);
  }
}

class WiredControlPlane : public ControlPlane {
 public:
  explicit WiredControlPlane(Options options) : options_(std::move(options)), clock_(ClockFor(options_)) {}

  ~WiredControlPlane() override {
    if (node_) node_->Stop();
    if (controls_) controls_->Stop();
    std::error_code ignored;
    if (fronts_) std::filesystem::remove(data_dir_->kubeconfig(), ignored);
  }

  Result<> Start() {
    manager_options_ = SKIFF_TRY(ManagerOptionsFor(options_));
    manager_options_.failure_metrics = std::make_shared<controllers::FailureMetrics>();
    const std::vector<std::string> disabled_plugins = SKIFF_TRY(DisabledPluginsFor(options_));
    SKIFF_TRY(OpenData());
    manager_options_.cluster_signing_certificate = credentials_.authority.certificate;
    manager_options_.cluster_signing_key = credentials_.authority.key;
    std::future<Result<ServingTls>> preparing;
    if (options_.serve)
      preparing = std::async(std::launch::async, [this] { return ServingTls::Prepare(options_, credentials_); });
    const bool fresh = store_->revision() == 1;
    // The controllers publish the port and the node leads pods to it, so it is chosen first.
    std::unique_ptr<net::Listener> listener;
    if (options_.serve) {
      listener = SKIFF_TRY(net::Listener::OnTcp(options_.bind, options_.port));
      SKIFF_TRY(DescribeApiServer(options_, credentials_, listener->port(), manager_options_));
    }
    if (options_.node == NodeKind::kContainers) {
      node_ = SKIFF_TRY(CreateContainerNode(options_, data_dir_->path(), manager_options_.api_server_ip,
                                            manager_options_.api_server_port));
    }
    SetUpApi(disabled_plugins);
    SKIFF_TRY(Bootstrap());
    if (options_.controllers) StartControllers();
    if (options_.serve) {
      const ServingTls tls = SKIFF_TRY(preparing.get());
      fronts_ = SKIFF_TRY(Fronts::Start(options_, credentials_, tls, *registry_, *authenticator_, *controls_,
                                        std::move(listener), aggregator_.get(),
                                        [this] { return manager_options_.failure_metrics->Exposition(); }));
    }
    if (node_) node_->Start(*system_, clock_);
    // So that the first client finds the node there. A cluster with data is served without waiting.
    if (fresh && manager_) SKIFF_TRY(manager_->Settle(After(client::kDefaultSettleTimeout)));
    if (!fronts_) return {};
    client::Kubeconfig config = fronts_->kubeconfig();
    config.data_dir = data_dir_->path();
    return WritePrivateFile(kubeconfig(), client::KubeconfigText(config), Durability::kUnsynced);
  }

  client::Client& client() override { return *admin_; }
  client::Controls& controls() override { return *controls_; }
  const Clock& clock() const override { return clock_; }
  std::filesystem::path kubeconfig() const override { return fronts_ ? data_dir_->kubeconfig() : ""; }

  void RestartControllers() override {
    if (restartable_ != nullptr) restartable_->Restart();
  }

  Result<std::filesystem::path> KubeconfigFor(const std::string& user) override {
    if (!fronts_) return Fail(Reason::kBadRequest, "a kubeconfig needs a cluster that serves");
    client::Kubeconfig config = fronts_->kubeconfig();
    config.token = authenticator_->Add(user);
    std::filesystem::path path = data_dir_->path() / fmt::format("kubeconfig-{:016x}", Fingerprint(user));
    SKIFF_TRY(WritePrivateFile(path, client::KubeconfigText(config), Durability::kUnsynced));
    return path;
  }

  apiserver::Registry* registry() override { return registry_.get(); }

 private:
  void StartControllers() {
    auto manager = std::make_unique<controllers::RestartableManager>(
        [this] { return controllers::Manager::Start(*system_, clock_, manager_options_); });
    restartable_ = manager.get();
    manager_ = std::move(manager);
  }

  Result<> OpenData() {
    const bool needs_folder =
        options_.serve || options_.storage != StorageKind::kMemory || options_.node == NodeKind::kContainers;
    std::future<Result<Credentials>> loading;
    if (needs_folder) {
      data_dir_ = SKIFF_TRY(DataDir::Lock(options_.data_dir));
      loading = std::async(std::launch::async, LoadCredentials, data_dir_->path());
    }
    store_ = SKIFF_TRY(OpenStore(options_, needs_folder ? data_dir_->path() : "", &clock_));
    // With the revision mixed in, a seeded cluster that restarts on its data does not repeat its UIDs.
    random_ = options_.seed ? std::make_unique<Random>(*options_.seed ^ static_cast<uint64_t>(store_->revision()) << 32)
                            : std::make_unique<Random>();
    if (!needs_folder) {
      credentials_ = {.token = net::SecretToken(), .signing_key = net::SecretToken()};
      return {};
    }
    PrepareCommonSchemas();
    credentials_ = SKIFF_TRY(loading.get());
    if (options_.storage == StorageKind::kEtcd) {
      credentials_ = SKIFF_TRY(ShareCredentials(credentials_, data_dir_->path(), *store_, clock_, *random_));
    }
    return {};
  }

  void SetUpApi(const std::vector<std::string>& disabled_plugins) {
    registry_ = std::make_unique<apiserver::Registry>(
        *store_, clock_, *random_,
        apiserver::Registry::Options{options_.fixes, node_.get(), options_.storage == StorageKind::kEtcd});
    authenticator_ = std::make_unique<FurtherUsers>(
        apiserver::SetUp(*registry_, {credentials_.token, credentials_.signing_key, options_.service_cluster_ip_range,
                                      disabled_plugins, manager_options_.controllers}));
    aggregator_ = std::make_unique<apiserver::Aggregator>(*registry_, credentials_.front_proxy_authority);
    const std::vector<std::string> groups{std::string(apiserver::kAdministrators), "system:authenticated"};
    admin_ = apiserver::LocalClient(*registry_, {"admin", groups}, "harness");
    system_ = apiserver::LocalClient(*registry_, {"system:controller-manager", groups}, "skiff");
    controls_ = std::make_unique<LocalControls>(*registry_, manager_);
  }

  Result<> Bootstrap() {
    Result<> created;
    Result<> published;
    const auto create = [&] { created = BootstrapFor(options_, *registry_); };
    const auto publish = [&] { published = PublishAuthenticationFor(options_, credentials_, *registry_); };
    if (options_.storage == StorageKind::kMemory) {
      create();
      publish();
    } else {
      // Side by side on a loop, their writes share a sync.
      Loop().Spawn([&] {
        Loop::Current()->Spawn(publish);
        create();
      });
    }
    SKIFF_TRY(created);
    // Over etcd's quota a server is still needed, for the deletions that make room.
    if (published.ok() || options_.storage != StorageKind::kEtcd || store_->Health().ok()) return published;
    log::Warning("extension servers will not trust this server until it is restarted: {}", published.error().message);
    return {};
  }

  // Each member may use those before it, and they are destroyed last first.
  const Options options_;
  controllers::ManagerOptions manager_options_;
  Clock clock_;
  std::unique_ptr<DataDir> data_dir_;
  std::unique_ptr<storage::Store> store_;
  std::unique_ptr<Random> random_;
  Credentials credentials_;
  std::unique_ptr<containers::Node> node_;
  std::unique_ptr<apiserver::Registry> registry_;
  std::unique_ptr<FurtherUsers> authenticator_;
  std::unique_ptr<apiserver::Aggregator> aggregator_;
  std::unique_ptr<client::Client> admin_;
  std::unique_ptr<client::Client> system_;
  std::unique_ptr<controllers::Manager> manager_;
  controllers::RestartableManager* restartable_ = nullptr;  // The same.
  std::unique_ptr<LocalControls> controls_;
  std::unique_ptr<Fronts> fronts_;
};

}  // namespace

Result<std::unique_ptr<ControlPlane>> ControlPlane::Start(Options options) {
  auto plane = std::make_unique<WiredControlPlane>(std::move(options));
  SKIFF_TRY(plane->Start());
  return plane;
}

}  // namespace skiff
