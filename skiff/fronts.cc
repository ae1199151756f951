#include "skiff/fronts.h"

#include <algorithm>
#include <functional>
#include <thread>

#include "apiserver/http/negotiation.h"
#include "apiserver/validation/addresses.h"
#include "base/file.h"
#include "controls/history_replies.h"
#include "controls/routes.h"
#include "net/address.h"
#include "net/http/url.h"
#include "net/tls/context.h"
#include "skiff/api_options.h"
#include "skiff/context_name.h"

namespace skiff {
namespace {

// Beyond this, threads cost an idle cluster more than they give a busy one.
constexpr unsigned kMaxLoops = 8;

// The address that clients are told to use.
std::string AdvertisedHost(const Options& options) {
  if (options.bind != "0.0.0.0" && options.bind != "::") return options.bind;
  return options.tls_names.empty() ? "127.0.0.1" : options.tls_names.front();
}

Result<net::KeyPair> ServingCertificate(const Options& options, const Credentials& credentials) {
  if (!options.tls_cert_file.empty()) {
    net::KeyPair supplied;
    supplied.certificate = SKIFF_TRY(ReadFile(options.tls_cert_file));
    supplied.key = SKIFF_TRY(ReadFile(options.tls_key_file));
    return supplied;
  }
  std::vector<std::string> names = options.tls_names;
  std::vector<std::string> own = {AdvertisedHost(options), "localhost", "127.0.0.1", "::1"};
  // Those of the `kubernetes` Service, for clients in pods.
  own.insert(own.end(),
             {"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"});
  if (const std::optional<apiserver::Ipv4Range> range = apiserver::Ipv4Range::Parse(options.service_cluster_ip_range))
    own.push_back(apiserver::Ipv4Text(range->first + 1));
  for (const std::string& name : own) {
    if (!Contains(names, name)) names.push_back(name);
  }
  return net::IssueServerCertificate(credentials.authority, names);
}

// Even with the seats that are kept in reserve, watches must leave room for other requests, and all of them for
// health checks.
apiserver::InflightLimits InflightLimitsFor(const Options& options) {
  const size_t fit = net::ConnectionsThatFit(net::HttpServerOptions().max_connections);
  const size_t streams = fit * 7 / 10;
  const size_t wanted = options.max_long_running_requests;
  return {.read_only = options.max_requests_inflight,
          .mutating = options.max_mutating_requests_inflight,
          .long_running = wanted == 0 ? streams : std::min(wanted, streams),
          .fibers = fit * 8 / 10};
}

Result<> ServeSkiffRoute(BackupRoutes& backups, LocalControls& controls, net::Exchange& exchange,
                         apiserver::Ticket& ticket) {
  if (!BackupRoutes::Serves(exchange.request())) return ServeControl(controls, exchange, ticket);
  return ticket.RunApart([&] { return backups.Serve(exchange); });
}

}  // namespace

Result<ServingTls> ServingTls::Prepare(const Options& options, const Credentials& credentials) {
  ServingTls tls;
  tls.serving = SKIFF_TRY(ServingCertificate(options, credentials));
  tls.client_ca = SKIFF_TRY(ClientAuthoritiesFor(options, credentials));
  tls.context = SKIFF_TRY(net::TlsContext::ForServer(tls.serving.certificate, tls.serving.key, tls.client_ca));
  return tls;
}

Fronts::Fronts(const Options& options, const Credentials& credentials, apiserver::Registry& registry,
               apiserver::Authenticator& authenticator, LocalControls& controls, apiserver::Aggregator* aggregator,
               std::function<std::string()> more_metrics)
    : flow_control_(registry, InflightLimitsFor(options)),
      backups_(registry.store(),
               [options, credentials, &registry, &controls](const Backup& backup) {
                 // A backup from an earlier release lacks the roles and classes that have come since.
                 const auto add_missing = [&]() -> Result<> {
                   SKIFF_TRY(BootstrapFor(options, registry));
                   return PublishAuthenticationFor(options, credentials, registry);
                 };
                 return controls.Restore(backup.records, "restoring a backup", add_missing, backup.clock);
               }),
      http_front_(
          registry, authenticator,
          apiserver::HttpFront::Options{
              .flow_control = &flow_control_,
              .extension = std::bind_front(ServeSkiffRoute, std::ref(backups_), std::ref(controls)),
              .more_metrics =
                  [this, more = std::move(more_metrics)] { return flow_control_.Exposition() + (more ? more() : ""); },
              .aggregator = aggregator}),
      loops_(std::clamp(std::thread::hardware_concurrency(), 1U, kMaxLoops)) {}

Result<std::unique_ptr<Fronts>> Fronts::Start(const Options& options, const Credentials& credentials,
                                              const ServingTls& tls, apiserver::Registry& registry,
                                              apiserver::Authenticator& authenticator, LocalControls& controls,
                                              std::unique_ptr<net::Listener> listener,
                                              apiserver::Aggregator* aggregator,
                                              std::function<std::string()> more_metrics) {
  if (!listener) listener = SKIFF_TRY(net::Listener::OnTcp(options.bind, options.port));
  std::unique_ptr<Fronts> fronts(
      new Fronts(options, credentials, registry, authenticator, controls, aggregator, std::move(more_metrics)));
  std::vector<Loop*> loops;
  for (Loop& loop : fronts->loops_) loops.push_back(&loop);

  net::HttpServerOptions http;
  http.tls = tls.context;
  http.handle = [front = &fronts->http_front_](net::Exchange& exchange) { front->Handle(exchange); };
  http.refuse = [](const Error& error) { return apiserver::ErrorResponse(error); };
  fronts->http_ = net::HttpServer::StartOn(std::move(listener), std::move(http), loops);

  apiserver::GrpcServerOptions grpc{options.bind, options.grpc_port, tls.serving.certificate, tls.serving.key,
                                    tls.client_ca};
  grpc.flow_control = &fronts->flow_control_;
  grpc.history = std::bind_front(ShareHistory, std::ref(controls.history_reader()));
  fronts->grpc_ = SKIFF_TRY(apiserver::GrpcServer::Start(grpc, registry, authenticator, controls, loops));

  client::Kubeconfig& config = fronts->kubeconfig_;
  config.server = "https://" + net::HostAndPort(AdvertisedHost(options), fronts->http_->port());
  config.grpc_address = net::HostAndPort(AdvertisedHost(options), fronts->grpc_->port());
  config.ca_pem = options.tls_cert_file.empty() ? credentials.authority.certificate : tls.serving.certificate;
  config.token = credentials.token;
  config.name = ContextName(options.name);
  return fronts;
}

}  // namespace skiff
