#include "client/grpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/text.h"
#include "client/grpc/completion.h"
#include "client/grpc/metadata.h"
#include "client/loopback.h"

namespace skiff::rpc {
namespace {

// gRPC puts the cause last: "failed to connect to all addresses; last error: UNKNOWN: ...: Connection refused".
std::string CauseOfOutage(std::string_view message) {
  if (message.find("andshake") != std::string_view::npos) {
    return "the TLS handshake failed; is the kubeconfig this cluster's?";
  }
  const size_t last = message.rfind(": ");
  return Lower(last == std::string_view::npos ? message : message.substr(last + 2));
}

Result<> OutcomeOf(const grpc::Status& status, std::string_view address) {
  if (status.ok()) return {};
  if (std::optional<Error> error = ErrorInDetails(status.error_details())) return *error;
  switch (status.error_code()) {
    case grpc::CANCELLED:
      return Fail(Reason::kServiceUnavailable, "the call to {} was cancelled", address);
    case grpc::UNAVAILABLE:
      return Fail(Reason::kServiceUnavailable, "cannot reach skiff at {}: {}", address,
                  CauseOfOutage(status.error_message()));
    default:
      return Fail(Reason::kInternalError, "the call to {} failed: {}", address, status.error_message());
  }
}

Result<> ParseReply(const grpc::ByteBuffer& buffer, api::Message& message, std::string_view address) {
  if (message.ParseFromString(FromBuffer(buffer))) return {};
  return Fail(Reason::kInternalError, "{} sent a malformed {}", address, message.GetTypeName());
}

std::shared_ptr<grpc::ChannelCredentials> CredentialsOf(const client::Kubeconfig& config) {
  if (!config.insecure_skip_tls_verify) {
    return grpc::SslCredentials({config.ca_pem, config.client_key_pem, config.client_certificate_pem});
  }
  namespace tls = grpc::experimental;
  tls::TlsChannelCredentialsOptions options;
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(std::make_shared<tls::NoOpCertificateVerifier>());
  if (!config.client_key_pem.empty()) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // gRPC 1.51 has none of their successors.
    const std::vector<tls::IdentityKeyCertPair> identity = {{config.client_key_pem, config.client_certificate_pem}};
    options.set_certificate_provider(std::make_shared<tls::StaticDataCertificateProvider>(identity));
    options.watch_identity_key_cert_pairs();
#pragma GCC diagnostic pop
  }
  return tls::TlsCredentials(options);
}

std::shared_ptr<grpc::Channel> Dial(const client::Kubeconfig& config, const std::string& agent) {
  QuietenLibraries();
  grpc::ChannelArguments arguments;
  arguments.SetUserAgentPrefix(EscapeValue(agent));
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, kLongTrailerBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY,
                   client::IsLoopback(config.grpc_address) && config.proxy_url.empty() ? 0 : 1);
  if (!config.proxy_url.empty()) arguments.SetString(GRPC_ARG_HTTP_PROXY, config.proxy_url);
  if (!config.tls_server_name.empty()) arguments.SetSslTargetNameOverride(config.tls_server_name);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A restarted server is back in milliseconds. The least back-off is also how long one attempt may take.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 10'000);
  // Calls have no deadline, so this is what notices a server that has vanished.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel(config.grpc_address, CredentialsOf(config), arguments);
}

class GrpcStream final : public Stream {
 public:
  explicit GrpcStream(std::string address) : address_(std::move(address)) {}

  ~GrpcStream() override {
    if (end_) return;
    Cancel();
    if (reading_) step_.Wait();
    Finish();
  }

  grpc::ClientContext& context() { return context_; }

  // A failure here shows in the first Read.
  void Begin(std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call, std::string request) {
    call_ = std::move(call);
    call_->StartCall(step_.tag());
    if (!step_.Wait()) return Finish();
    call_->WriteLast(ToBuffer(std::move(request)), {}, step_.tag());
    step_.Wait();
  }

  Result<Outcome> Read(api::Message& message, Deadline deadline) override {
    if (!end_) {
      if (!std::exchange(reading_, true)) call_->Read(&buffer_, step_.tag());
      if (!step_.Arrives(deadline)) return Outcome::kDeadline;
      reading_ = false;
      if (!step_.ok()) Finish();
    }
    SKIFF_TRY(end_ ? *end_ : ParseReply(buffer_, message, address_));
    return end_ ? Outcome::kEnd : Outcome::kMessage;
  }

  void Cancel() override { context_.TryCancel(); }

 private:
  void Finish() {
    grpc::Status status;
    call_->Finish(&status, step_.tag());
    step_.Wait();
    end_ = OutcomeOf(status, address_);
  }

  const std::string address_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  Completion step_;
  grpc::ByteBuffer buffer_;
  bool reading_ = false;  // A read that outlasts one deadline carries on for the next.
  std::optional<Result<>> end_;
};

class GrpcChannel final : public Channel {
 public:
  GrpcChannel(const client::Kubeconfig& config, const std::string& agent)
      : address_(config.grpc_address),
        token_(config.token),
        standing_identity_{config.as_user, config.as_groups, config.as_uid, config.as_extra},
        stub_(Dial(config, agent)) {}

  Result<> Call(std::string_view method, const api::Message& request, api::Message& reply,
                const client::Identity& impersonate) override {
    std::string bytes = request.SerializeAsString();
    if (bytes.size() > kMaxRequestBytes) {
      return Fail(Reason::kRequestEntityTooLarge, "the request has {} bytes, and the limit is 3 MiB", bytes.size());
    }
    grpc::ClientContext context;
    AddMetadata(context, impersonate);
    const auto call = stub_.PrepareUnaryCall(&context, PathOf(method), ToBuffer(std::move(bytes)), &queue_);
    grpc::ByteBuffer buffer;
    grpc::Status status;
    Completion finished;
    call->StartCall();
    call->Finish(&buffer, &status, finished.tag());
    const CancellationHook hook([&context] { context.TryCancel(); });
    finished.Wait();
    SKIFF_TRY(OutcomeOf(status, address_));
    return ParseReply(buffer, reply, address_);
  }

  std::unique_ptr<Stream> Start(std::string_view method, const api::Message& request,
                                const client::Identity& impersonate) override {
    auto stream = std::make_unique<GrpcStream>(address_);
    AddMetadata(stream->context(), impersonate);
    stream->Begin(stub_.PrepareCall(&stream->context(), PathOf(method), &queue_), request.SerializeAsString());
    return stream;
  }

 private:
  static std::string PathOf(std::string_view method) { return fmt::format("/skiff.v1.{}", method); }

  void AddMetadata(grpc::ClientContext& context, const client::Identity& impersonate) const {
    Metadata metadata;
    AddImpersonation(impersonate, metadata);
    if (metadata.empty()) AddImpersonation(standing_identity_, metadata);
    if (!token_.empty()) metadata.emplace_back("authorization", "Bearer " + token_);
    metadata.emplace_back(kLongTrailersKey, "1");
    for (const auto& [key, value] : metadata) context.AddMetadata(key, value);
  }

  const std::string address_;
  const std::string token_;
  const client::Identity standing_identity_;
  grpc::GenericStub stub_;
  grpc::CompletionQueue queue_;
  CompletionThread thread_{queue_};
};

}  // namespace

Result<std::unique_ptr<Channel>> Channel::Open(const client::Kubeconfig& config, const std::string& agent) {
  if (config.grpc_address.empty()) {
    return Fail(Reason::kBadRequest, "the kubeconfig gives no grpcAddress for {}: is that a skiff?", config.server);
  }
  // gRPC ends the process over metadata that is not ASCII.
  if (!std::all_of(config.token.begin(), config.token.end(), [](char c) { return c >= ' ' && c <= '~'; })) {
    return Fail(Reason::kBadRequest, "the kubeconfig's token has characters that are not printable ASCII");
  }
  if (config.client_certificate_pem.empty() != config.client_key_pem.empty()) {
    return Fail(Reason::kBadRequest, "the kubeconfig needs both a client certificate and its key, or neither");
  }
  return std::make_unique<GrpcChannel>(config, agent);
}

}  // namespace skiff::rpc
