#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "apiserver/grpc/server.h"
#include "apiserver/http/front.h"
#include "backup/routes.h"
#include "client/kubeconfig.h"
#include "controls/local_controls.h"
#include "net/stream.h"
#include "skiff/credentials.h"
#include "skiff/options.h"

namespace skiff {

// What both listeners need for TLS. Making it takes milliseconds, which start-up overlaps with other work.
struct ServingTls {
  static Result<ServingTls> Prepare(const Options& options, const Credentials& credentials);

  net::KeyPair serving;
  std::string client_ca;
  std::shared_ptr<const net::TlsContext> context;
};

// The HTTPS and gRPC listeners of a control plane.
class Fronts {
 public:
  // All that is passed by reference must outlive the result. Without a listener for HTTPS, it opens one.
  static Result<std::unique_ptr<Fronts>> Start(const Options& options, const Credentials& credentials,
                                               const ServingTls& tls, apiserver::Registry& registry,
                                               apiserver::Authenticator& authenticator, LocalControls& controls,
                                               std::unique_ptr<net::Listener> listener = nullptr,
                                               apiserver::Aggregator* aggregator = nullptr,
                                               std::function<std::string()> more_metrics = nullptr);

  // How an administrator reaches them.
  const client::Kubeconfig& kubeconfig() const { return kubeconfig_; }

 private:
  Fronts(const Options& options, const Credentials& credentials, apiserver::Registry& registry,
         apiserver::Authenticator& authenticator, LocalControls& controls, apiserver::Aggregator* aggregator,
         std::function<std::string()> more_metrics);

  apiserver::FlowControl flow_control_;
  BackupRoutes backups_;
  apiserver::HttpFront http_front_;
  std::vector<Loop> loops_;
  std::unique_ptr<net::HttpServer> http_;
  std::unique_ptr<apiserver::GrpcServer> grpc_;
  client::Kubeconfig kubeconfig_;
};

}  // namespace skiff
