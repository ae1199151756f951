#include "apiserver/grpc/server.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "apiserver/grpc/lent_sockets.h"
#include "apiserver/grpc/services.h"
#include "base/cancellation.h"
#include "base/fiber_budget.h"
#include "base/log.h"
#include "base/recover.h"
#include "client/grpc/completion.h"
#include "net/stream.h"
#include "net/tls/certificates.h"

namespace skiff::apiserver {
namespace {

constexpr int kMaxStreamsPerConnection = 4096;
constexpr auto kGrpcShutdownGrace = std::chrono::milliseconds(500);

// Can keep its call alive, so that nobody needs to wait for it.
class CallStep : public rpc::Completion {
 public:
  // Before the operation starts, and until it completes.
  void KeepAlive(std::shared_ptr<void> call) { call_ = std::move(call); }

  void Complete(bool ok) override {
    const std::shared_ptr<void> call = std::move(call_);
    Completion::Complete(ok);
  }

 private:
  std::shared_ptr<void> call_;
};

// Completes when a call is over, however that came about.
class CallEnd final : public CallStep {
 public:
  void SetHook(std::function<void()> hook) {
    const std::lock_guard lock(mutex_);
    hook_ = std::move(hook);
    if (ended_ && hook_) hook_();
  }

  void Complete(bool ok) override {
    {
      const std::lock_guard lock(mutex_);
      ended_ = true;
      if (hook_) hook_();
    }
    CallStep::Complete(ok);
  }

 private:
  std::mutex mutex_;
  std::function<void()> hook_;
  bool ended_ = false;
};

grpc::ByteBuffer BufferSharing(const std::vector<Bytes>& pieces) {
  constexpr size_t kMaxCopiedBytes = 256;
  std::vector<grpc::Slice> slices;
  slices.reserve(pieces.size());
  for (const Bytes& piece : pieces) {
    if (piece->size() <= kMaxCopiedBytes) {
      slices.emplace_back(*piece);
    } else {
      slices.emplace_back(
          const_cast<char*>(piece->data()), piece->size(), [](void* held) { delete static_cast<Bytes*>(held); },
          new Bytes(piece));
    }
  }
  if (slices.empty()) slices.emplace_back();
  return {slices.data(), slices.size()};
}

class ServerCall final : public GrpcExchange, public std::enable_shared_from_this<ServerCall> {
 public:
  // Waits for a client's call. False once the server has shut down.
  bool Accept(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
              std::chrono::milliseconds first_message_timeout) {
    context_.AsyncNotifyWhenDone(end_.tag());
    end_.KeepAlive(shared_from_this());
    service.RequestCall(&context_, &stream_, &queue, &queue, step_.tag());
    if (!step_.Wait()) {
      end_.KeepAlive(nullptr);  // A call that never began never ends.
      return false;
    }
    read_deadline_ = After(first_message_timeout);
    for (const auto& [key, value] : context_.client_metadata()) {
      metadata_.emplace_back(std::string(key.begin(), key.end()), std::string(value.begin(), value.end()));
      if (metadata_.back().first == rpc::kLongTrailersKey) trailer_bytes_ = rpc::kLongTrailerBytes;
    }
    return true;
  }

  // Does not wait: the call lives on until gRPC is done with it.
  void Finish(const Result<>& outcome) {
    step_.KeepAlive(shared_from_this());
    if (!outcome.ok()) {
      const rpc::Status status = rpc::ToStatus(outcome.error(), trailer_bytes_);
      stream_.Finish({static_cast<grpc::StatusCode>(status.code), status.message, status.details}, step_.tag());
    } else if (reply_) {
      stream_.WriteAndFinish(rpc::ToBuffer(std::move(*reply_)), {}, grpc::Status::OK, step_.tag());
    } else {
      stream_.Finish(grpc::Status::OK, step_.tag());
    }
  }

  // So that a client that reads nothing cannot have replies pile up.
  void AwaitFinish() { AwaitStep(After(kGrpcReplyTimeout)); }

  std::string_view path() const override { return context_.method(); }
  const rpc::Metadata& metadata() const override { return metadata_; }

  std::optional<net::PeerIdentity> Peer() const override {
    const std::vector<grpc::string_ref> found =
        context_.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
    if (found.empty()) return std::nullopt;
    return net::SubjectOf({found.front().data(), found.front().size()});
  }

  std::optional<std::string> Read() override {
    grpc::ByteBuffer buffer;
    stream_.Read(&buffer, step_.tag());
    return AwaitStep(std::exchange(read_deadline_, kNever)) ? std::optional(rpc::FromBuffer(buffer)) : std::nullopt;
  }

  void SendHeaders() override {
    stream_.SendInitialMetadata(step_.tag());
    step_.Wait();
  }

  bool Write(std::string message) override {
    stream_.Write(rpc::ToBuffer(std::move(message)), step_.tag());
    return step_.Wait();
  }

  bool WritePieces(const std::vector<Bytes>& pieces, Deadline deadline) override {
    stream_.Write(BufferSharing(pieces), step_.tag());
    return AwaitStep(deadline);
  }

  void Reply(std::string message) override { reply_ = std::move(message); }

  void Warn(std::string_view warning) override {
    constexpr size_t kEntryOverhead = 40;  // As HTTP/2 counts a header's size.
    const size_t room = trailer_bytes_ / 4;
    if (warning_bytes_ + kEntryOverhead >= room) return;
    const std::string value = rpc::EscapeValue(warning).substr(0, room - warning_bytes_ - kEntryOverhead);
    warning_bytes_ += value.size() + kEntryOverhead;
    context_.AddTrailingMetadata("warning", value);
  }

  void OnCancel(std::function<void()> cancel) override { end_.SetHook(std::move(cancel)); }

 private:
  bool AwaitStep(Deadline deadline) {
    if (step_.Arrives(deadline)) return step_.ok();
    context_.TryCancel();
    return step_.Wait();
  }

  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  CallStep step_;
  CallEnd end_;
  rpc::Metadata metadata_;
  Deadline read_deadline_ = kNever;
  std::optional<std::string> reply_;
  size_t trailer_bytes_ = rpc::kShortTrailerBytes;
  size_t warning_bytes_ = 0;
};

std::shared_ptr<grpc::ServerCredentials> GrpcCredentials(const GrpcServerOptions& options) {
  grpc::SslServerCredentialsOptions tls(options.client_ca_pem.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                                      : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = options.client_ca_pem;
  tls.pem_key_cert_pairs.push_back({options.key_pem, options.certificate_pem});
  return grpc::SslServerCredentials(tls);
}

// The gRPC library, serving connections that were accepted for it.
class GrpcRuntime {
 public:
  GrpcRuntime(const GrpcServerOptions& options, const GrpcBackend& backend, const std::vector<Loop*>& loops)
      : backend_(backend),
        max_calls_(std::min(options.max_calls, MaxFibers() * 7 / 8)),
        first_message_timeout_(options.first_message_timeout) {
    rpc::QuietenLibraries();
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(rpc::kMaxRequestBytes);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxStreamsPerConnection);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.RegisterAsyncGenericService(&service_);
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, GrpcCredentials(options));
    queue_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    thread_.emplace(*queue_);
    if (server_ == nullptr) {
      log::Warning("gRPC cannot use the serving certificate and key");
      return;
    }
    for (Loop* loop : loops) fibers_.Spawn(*loop, [this, loop] { AcceptCalls(*loop); });
  }

  ~GrpcRuntime() {
    stopping_.Cancel();
    Signal stopped;
    std::thread watchdog([&] {
      if (!stopped.Wait(After(kGrpcShutdownGrace))) sockets_.Sever();
    });
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
    stopped.Notify();
    watchdog.join();
    fibers_.Join();
  }

  void Adopt(int socket) {
    // A descriptor takes the lowest free number, so a high one means that few are left for the store and for HTTPS.
    if (server_ == nullptr || static_cast<size_t>(socket) >= max_descriptor_) {
      close(socket);
      return;
    }
    sockets_.Add(socket);
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket;
    connection.listener_fd = socket;  // Newer versions refuse a connection without one, and then do not use it.
    acceptor_->HandleNewConnection(&connection);
  }

 private:
  void AcceptCalls(Loop& loop) {
    for (auto call = std::make_shared<ServerCall>(); call->Accept(service_, *queue_, first_message_timeout_);
         call = std::make_shared<ServerCall>()) {
      const Result<> launched = Recovering([&] { return Launch(loop, call); });
      if (!launched.ok()) call->Finish(launched);
    }
  }

  Result<> Launch(Loop& loop, std::shared_ptr<ServerCall> call) {
    if (calls_ >= max_calls_ || !HasRoomForFiber()) return TooManyRequests("no more gRPC calls fit");
    fibers_.Spawn(loop, [this, call = std::move(call)]() mutable {
      // Shutdown waits for every call to be destroyed, so the fiber must not outlast its hold on it.
      const std::shared_ptr<ServerCall> own = std::move(call);
      const CancellationScope scope(stopping_);
      own->Finish(Recovering([&] { return RouteGrpc(backend_, *own); }));
      own->AwaitFinish();
      --calls_;
    });
    ++calls_;  // The fiber starts only when this one waits.
    return {};
  }

  const GrpcBackend backend_;
  const size_t max_calls_;
  const std::chrono::milliseconds first_message_timeout_;
  const size_t max_descriptor_ = net::RaiseOpenFileLimit() * 7 / 8;
  std::atomic<size_t> calls_ = 0;
  Cancellation stopping_;
  LentSockets sockets_;
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::optional<rpc::CompletionThread> thread_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  TaskGroup fibers_;
};

class LazyGrpcServer final : public GrpcServer {
 public:
  LazyGrpcServer(std::unique_ptr<net::Listener> listener, const GrpcServerOptions& options, const GrpcBackend& backend,
                 const std::vector<Loop*>& loops)
      : listener_(std::move(listener)), thread_([=, this] {
          std::optional<GrpcRuntime> runtime;
          for (int socket = listener_->AcceptDescriptor(); socket >= 0; socket = listener_->AcceptDescriptor()) {
            if (!runtime) runtime.emplace(options, backend, loops);
            runtime->Adopt(socket);
          }
        }) {}

  ~LazyGrpcServer() override {
    listener_->Shutdown();
    thread_.join();
  }

  int port() const override { return listener_->port(); }

 private:
  const std::unique_ptr<net::Listener> listener_;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<GrpcServer>> GrpcServer::Start(const GrpcServerOptions& options, Registry& registry,
                                                      Authenticator& authenticator, client::Controls& controls,
                                                      const std::vector<Loop*>& loops) {
  std::unique_ptr<net::Listener> listener = SKIFF_TRY(net::Listener::OnTcp(options.address, options.port));
  return std::make_unique<LazyGrpcServer>(
      std::move(listener), options,
      GrpcBackend{registry, authenticator, controls, options.flow_control, options.history}, loops);
}

}  // namespace skiff::apiserver
