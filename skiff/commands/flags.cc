#include "skiff/commands/flags.h"

#include "api/names.h"
#include "api/quantity.h"
#include "client/kubeconfig.h"

namespace skiff {
namespace {

void AddPort(CLI::App& command, const std::string& flag, int& port, const std::string& help) {
  command.add_option(flag, port, help + "; 0 picks a free one")->check(CLI::Range(0, 65535).description(""));
}

void AddInflightFlags(CLI::App& command, Options& options) {
  const auto add = [&command](const std::string& flag, size_t& limit, const std::string& what) {
    command.add_option(flag, limit, "Past so many " + what + " at once, answer 429; 0 for no limit")
        ->check(CLI::Range(0, 1'000'000).description(""));
  };
  add("--max-requests-inflight", options.max_requests_inflight, "reads");
  add("--max-mutating-requests-inflight", options.max_mutating_requests_inflight, "writes");
  add("--max-long-running-requests", options.max_long_running_requests, "watches and other streams");
}

void AddStorageFlags(CLI::App& command, Options& options) {
  AddChoice(command, "--storage", options.storage,
            {{"rocksdb", StorageKind::kRocksDb}, {"memory", StorageKind::kMemory}, {"etcd", StorageKind::kEtcd}},
            "Where objects are kept");
  command.add_option("--etcd-servers", options.etcd_servers, "etcd's client URLs")
      ->delimiter(',')
      ->take_all()
      ->type_name("URL,...");
  command.add_option("--etcd-prefix", options.etcd_prefix, "Where in etcd this cluster's keys lie");
  command.add_option("--etcd-cafile", options.etcd_ca_file, "The authority that signed etcd's certificate")
      ->transform(AbsolutePath);
  command.add_option("--etcd-certfile", options.etcd_cert_file, "A client certificate for etcd")
      ->transform(AbsolutePath);
  command.add_option("--etcd-keyfile", options.etcd_key_file, "That certificate's key")->transform(AbsolutePath);
  AddParsed(command, "--history-size", "Bytes of watch history",
            [&](const std::string& text) -> Result<> {
              const int64_t bytes = SKIFF_TRY(api::WholeValue(text));
              if (bytes <= 0) return Fail(Reason::kBadRequest, "must be a positive size, such as 64Mi");
              options.history_bytes = bytes;
              return {};
            })
      ->type_name("SIZE")
      ->default_str(api::BinaryQuantity(static_cast<int64_t>(options.history_bytes)));
}

}  // namespace

CLI::Option* AddParsed(CLI::App& command, const std::string& flag, const std::string& help,
                       const std::function<Result<>(const std::string&)>& parse) {
  const auto read = [flag, parse](const std::string& text) {
    if (const Result<> parsed = parse(text); !parsed.ok()) throw CLI::ValidationError(flag, parsed.error().message);
  };
  return command.add_option_function<std::string>(flag, read, help);
}

std::string AbsolutePath(const std::string& text) {
  if (text.empty() || text.find("://") != std::string::npos) return text;
  std::error_code ignored;
  return std::filesystem::absolute(text, ignored);
}

Options LastingOptions() { return {.data_dir = client::DefaultDataDir(), .port = 6443, .grpc_port = 6444}; }

void AddFixesFlag(CLI::App& command, Options& options) {
  AddChoice(command, "--fixes", options.fixes, {{"on", true}, {"off", false}}, "off shows Kubernetes' rollout faults");
}

void AddControllerFlags(CLI::App& command, Options& options) {
  command.add_option("--controllers", *options.controllers, "Which controllers run, such as '*,-autoscaler'");
  command.add_option("--nodes", options.nodes, "How many simulated nodes there are");
  command.add_option("--max-replicas", options.max_replicas, "A workload that wants more pods gets no new ones");
  AddParsed(command, "--autoscaler-period", "How often each autoscaler decides",
            [&](const std::string& text) -> Result<> {
              options.autoscaler_period = SKIFF_TRY(ParseDuration(text));
              if (options.autoscaler_period <= Duration::zero())
                return Fail(Reason::kBadRequest, "must be more than 0s");
              return {};
            })
      ->type_name("DURATION")
      ->default_str(FormatDuration(options.autoscaler_period));
}

void AddClusterFlags(CLI::App& command, Options& options) {
  AddControllerFlags(command, options);
  AddChoice(command, "--node", options.node,
            {{"sim", NodeKind::kSimulated}, {"containers", NodeKind::kContainers}, {"none", NodeKind::kNone}},
            "What runs the pods");
  command.add_option("--container-host", options.container_host, "The container engine's socket")
      ->transform(AbsolutePath)
      ->envname("DOCKER_HOST");
  command
      .add_option("--resolv-conf", options.resolv_conf, "Names the resolvers to which containers' queries are passed")
      ->transform(AbsolutePath)
      ->check(CLI::ExistingFile);
  AddChoice(command, "--clock", options.manual_clock, {{"real", false}, {"manual", true}},
            "manual stands still until it is advanced");
  command.add_option("--seed", options.seed, "Fixes names and UIDs, and where a manual clock starts");
  command.add_flag("--lockstep", options.lockstep, "Controllers act only inside settle, advance and step");
}

void AddServerFlags(CLI::App& command, Options& options) {
  command.add_option("--data-dir", options.data_dir, "The folder for data and credentials; created if missing");
  AddPort(command, "--port", options.port, "For HTTPS");
  AddPort(command, "--grpc-port", options.grpc_port, "For gRPC");
  command.add_option("--bind", options.bind, "The address to listen on");
  command.add_option("--tls-san", options.tls_names, "Further names by which clients reach this server")
      ->delimiter(',')
      ->take_all()
      ->type_name("NAME,...");
  command.add_option("--client-ca-file", options.client_ca_file, "A further authority for client certificates")
      ->transform(AbsolutePath);
  command.add_option("--service-cluster-ip-range", options.service_cluster_ip_range,
                     "Where Services' addresses come from");
  command
      .add_option("--disable-admission-plugins", options.disabled_admission_plugins,
                  "Admission plugins to turn off, such as ServiceAccount,PodSecurity")
      ->delimiter(',')
      ->take_all()
      ->type_name("NAME,...");
  AddInflightFlags(command, options);
  AddStorageFlags(command, options);
  AddFixesFlag(command, options);
}

void AddNameFlag(CLI::App& command, std::string& name, const std::string& help) {
  AddParsed(command, "--name", help,
            [&name](const std::string& text) -> Result<> {
              if (const std::string_view wrong = api::CheckDnsLabel(text); !wrong.empty())
                return Fail(Reason::kBadRequest, "{:?} is no DNS label: {}", text, wrong);
              name = text;
              return {};
            })
      ->type_name("NAME")
      ->excludes("--data-dir");
}

ClusterFinder AddClusterChoiceFlags(CLI::App& command) {
  const auto name = std::make_shared<std::string>();
  const auto data_dir = std::make_shared<std::string>();
  command.add_option("--data-dir", *data_dir, "The cluster's data folder")->check([](const std::string& text) {
    return text.empty() ? "must not be empty" : "";
  });
  AddNameFlag(command, *name, "By default the cluster that $KUBECONFIG leads to, or else the one called default");
  return [=] { return clusters::FindCluster(*name, *data_dir); };
}

void AddKubeconfigFlag(CLI::App& command, std::string& kubeconfig) {
  command.add_option("--kubeconfig", kubeconfig, "By default $KUBECONFIG, or else the default data folder's");
}

}  // namespace skiff
