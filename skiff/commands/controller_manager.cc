#include "skiff/commands/controller_manager.h"

#include "base/file.h"
#include "base/rfc3339.h"
#include "client/grpc/connection.h"
#include "client/kubeconfig.h"
#include "controllers/leaderelection/election.h"
#include "controllers/manager.h"
#include "skiff/api_server_address.h"
#include "skiff/commands/flags.h"
#include "skiff/commands/signals.h"
#include "skiff/manager_options.h"

namespace skiff {
namespace {

// The clock of a cluster whose data was once advanced stays ahead of the system's. Only an administrator may read it.
void FollowServersClock(client::Controls& controls, Clock& clock) {
  const Result<v1::ControlState> state = controls.State();
  if (!state.ok()) return;
  if (const std::optional<Instant> now = ParseRfc3339(state->clock().now())) {
    clock.AdvanceTo(Time(std::chrono::seconds(now->seconds) + Duration(now->nanos)));
  }
}

Result<> ServeControllers(const Options& options, const std::string& kubeconfig, bool leader_elect,
                          const ClusterSigningFiles& signing) {
  const BlockedSignals stop;
  controllers::ManagerOptions manager_options = SKIFF_TRY(ManagerOptionsFor(options));
  if (!signing.key.empty()) {
    manager_options.cluster_signing_certificate = SKIFF_TRY(ReadFile(signing.certificate));
    manager_options.cluster_signing_key = SKIFF_TRY(ReadFile(signing.key));
  }
  const client::Kubeconfig config = SKIFF_TRY(client::LoadKubeconfig(kubeconfig));
  // The controllers retry by themselves, each time with a fresh plan.
  const std::unique_ptr<client::Connection> connection =
      SKIFF_TRY(client::Connect(config, "skiff", {.max_retries = 0}));
  SKIFF_TRY(connection->client().Discover());
  DescribeApiServer(config, manager_options);
  Clock clock;
  const auto start = [&](client::Client& client) {
    FollowServersClock(connection->controls(), clock);
    return controllers::Manager::Start(client, clock, manager_options);
  };
  if (leader_elect) {
    const controllers::Election election(connection->client(), start);
    stop.Wait();
  } else {
    const std::unique_ptr<controllers::Manager> manager = start(connection->client());
    stop.Wait();
  }
  return {};
}

}  // namespace

Command ControllerManagerCommand(CLI::App& flags) {
  const auto options = std::make_shared<Options>();
  const auto kubeconfig = std::make_shared<std::string>();
  const auto leader_elect = std::make_shared<bool>(true);
  AddKubeconfigFlag(flags, *kubeconfig);
  AddControllerFlags(flags, *options);
  AddFixesFlag(flags, *options);
  AddChoice(flags, "--node", options->node, {{"sim", NodeKind::kSimulated}, {"none", NodeKind::kNone}},
            "What runs the pods");
  flags.add_flag("--leader-elect", *leader_elect, "Act only while holding a Lease; =false acts at once");
  const auto signing = std::make_shared<ClusterSigningFiles>();
  CLI::Option* certificate = flags.add_option("--cluster-signing-cert-file", signing->certificate,
                                              "The authority that signs approved CertificateSigningRequests");
  certificate->needs(flags.add_option("--cluster-signing-key-file", signing->key, "Its key")->needs(certificate));
  return [=] { return RunControllerManager(*options, *kubeconfig, *leader_elect, *signing); };
}

int RunControllerManager(const Options& options, const std::string& kubeconfig, bool leader_elect,
                         const ClusterSigningFiles& signing) {
  return ExitStatusOf(ServeControllers(options, kubeconfig, leader_elect, signing));
}

}  // namespace skiff
