#include "storage/etcd/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/file.h"
#include "base/library_log.h"
#include "base/log.h"
#include "base/text.h"
#include "storage/etcd/rpc.grpc.pb.h"

namespace skiff::storage::etcd {
namespace {

using namespace std::chrono_literals;

// A request that a member passed on to a leader that has just died is never answered, so the first wait is short. But
// under load an election, or any answer, can take longer than that, so each wait that runs out doubles the next.
constexpr std::chrono::milliseconds kShortestAttempt = 2s;
constexpr std::chrono::milliseconds kLongestAttempt = 8s;
constexpr auto kStatusTimeout = 1s;
constexpr auto kPageTimeout = 30s;
constexpr auto kConnectPause = 50ms;
constexpr auto kRetryPause = 20ms;

bool IsTransient(const grpc::Status& status) {
  return status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::DEADLINE_EXCEEDED ||
         status.error_code() == grpc::CANCELLED || status.error_code() == grpc::UNKNOWN ||
         status.error_message().ends_with("too many requests");
}

Reason ReasonFor(const grpc::Status& status) {
  const std::string message = status.error_message();
  if (IsTransient(status)) return Reason::kTimeout;
  if (message.ends_with("has been compacted")) return Reason::kExpired;
  if (message.ends_with("too large") || message.find("larger than max") != std::string::npos) {
    return Reason::kRequestEntityTooLarge;
  }
  return Reason::kServiceUnavailable;
}

Result<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(const EtcdOptions& options, bool secure) {
  if (!secure) {
    if ((options.ca_file + options.cert_file + options.key_file).empty()) return grpc::InsecureChannelCredentials();
    return Fail(Reason::kBadRequest, "TLS files were given, so it must start with https://");
  }
  if (options.cert_file.empty() != options.key_file.empty()) {
    return Fail(Reason::kBadRequest, "a client certificate and its key must be given together");
  }
  grpc::SslCredentialsOptions tls;
  if (!options.ca_file.empty()) tls.pem_root_certs = SKIFF_TRY(ReadFile(options.ca_file));
  if (!options.cert_file.empty()) tls.pem_cert_chain = SKIFF_TRY(ReadFile(options.cert_file));
  if (!options.key_file.empty()) tls.pem_private_key = SKIFF_TRY(ReadFile(options.key_file));
  return grpc::SslCredentials(tls);
}

Result<std::shared_ptr<grpc::Channel>> ChannelTo(std::string_view url, const EtcdOptions& options) {
  const bool secure = url.starts_with("https://");
  if (url.ends_with('/')) url.remove_suffix(1);
  const std::string_view address = url.substr(std::min<size_t>(url.size(), secure ? 8 : 7));
  if (!(secure || url.starts_with("http://")) || address.find(':') == std::string_view::npos ||
      !ParseInteger<uint16_t>(address.substr(address.rfind(':') + 1))) {
    return Fail(Reason::kBadRequest, "expected http://HOST:PORT or https://HOST:PORT");
  }
  const auto credentials = SKIFF_TRY(CredentialsFor(options, secure));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Notices a machine that vanished. etcd hangs up on a client that pings more often than every five seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel(fmt::format("dns:///{}", address), credentials, arguments);
}

}  // namespace

struct Connection::Member {
  std::string url;
  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<etcdserverpb::KV::Stub> keys;
  std::unique_ptr<etcdserverpb::Watch::Stub> watches;
  std::unique_ptr<etcdserverpb::Maintenance::Stub> maintenance;
};

// One call to the current member, which Close can cancel.
class Connection::Attempt {
 public:
  Attempt(Connection& connection, bool is_watch) : is_watch(is_watch), connection_(connection) {
    // gRPC makes a new connection only while some thread waits on it, or else once in five seconds.
    if (grpc::Channel& channel = *member().channel; channel.GetState(true) != GRPC_CHANNEL_READY) {
      channel.WaitForConnected(std::chrono::system_clock::now() + kConnectPause);
    }
    context.AddMetadata("hasleader", "true");  // A member that is cut off then refuses, instead of falling silent.
    const std::lock_guard lock(connection_.mutex_);
    connection_.attempts_.insert(this);
    if (connection_.closed_) context.TryCancel();
  }

  ~Attempt() {
    const std::lock_guard lock(connection_.mutex_);
    connection_.attempts_.erase(this);
  }

  const Member& member() const { return connection_.members_[turn_ % connection_.members_.size()]; }

  void Allow(std::chrono::milliseconds time) { context.set_deadline(std::chrono::system_clock::now() + time); }

  // Of several calls that fail on one member, only the first moves on.
  Error Failed(const grpc::Status& status) {
    size_t turn = turn_;
    if (IsTransient(status)) connection_.current_.compare_exchange_strong(turn, turn + 1);
    return Fail(ReasonFor(status), "etcd at {}: {}", member().url, status.error_message());
  }

  grpc::ClientContext context;
  const bool is_watch;

 private:
  Connection& connection_;
  const size_t turn_ = connection_.current_;
};

Result<std::unique_ptr<Connection>> Connection::Open(const EtcdOptions& options) {
  if (options.servers.empty()) return Fail(Reason::kBadRequest, "no etcd servers were given");
  log::QuietenGrpcAndProtobuf();
  std::vector<Member> members;
  for (const std::string& url : options.servers) {
    const auto channel = ChannelTo(url, options);
    if (!channel.ok()) return Within(fmt::format("etcd server \"{}\"", Printable(url)), channel.error());
    members.push_back({url, *channel, etcdserverpb::KV::NewStub(*channel), etcdserverpb::Watch::NewStub(*channel),
                       etcdserverpb::Maintenance::NewStub(*channel)});
  }
  return std::unique_ptr<Connection>(new Connection(std::move(members), options.patience));
}

Connection::Connection(std::vector<Member> members, std::chrono::milliseconds patience)
    : members_(std::move(members)), patience_(patience), attempt_timeout_(kShortestAttempt) {}

Connection::~Connection() = default;

template <typename Response, typename Method, typename Request>
Result<Response> Connection::Call(Method method, const Request& request, std::chrono::milliseconds least_timeout) {
  const Deadline give_up_at = std::min(After(patience_), give_up_at_.load());
  for (size_t tries = 1;; ++tries) {
    Attempt attempt(*this, false);
    const std::chrono::milliseconds timeout = attempt_timeout_;
    attempt.Allow(std::max(timeout, least_timeout));
    const auto began = std::chrono::steady_clock::now();
    Response response;
    const grpc::Status status = (*attempt.member().keys.*method)(&attempt.context, request, &response);
    const auto ended = std::chrono::steady_clock::now();
    give_up_at_ = IsTransient(status) ? give_up_at : kNever;
    if (status.ok()) {
      // It shrinks gradually, because quick reads say little of how long a write will take.
      const auto needed = std::chrono::ceil<std::chrono::milliseconds>(2 * (ended - began));
      attempt_timeout_ = std::clamp(std::max(needed, timeout * 15 / 16), kShortestAttempt, kLongestAttempt);
      return response;
    }
    const bool ran_out = status.error_code() == grpc::DEADLINE_EXCEEDED;
    if (ran_out) attempt_timeout_ = std::min(2 * timeout, kLongestAttempt);
    Error error = attempt.Failed(status);
    if (!IsTransient(status) || closed_) return error;
    if (tries % members_.size() != 0 && !ran_out) continue;
    if (ended >= give_up_at) return error;
    std::this_thread::sleep_for(kRetryPause);
  }
}

Result<etcdserverpb::RangeResponse> Connection::Range(const etcdserverpb::RangeRequest& request) {
  return Call<etcdserverpb::RangeResponse>(&etcdserverpb::KV::Stub::Range, request,
                                           request.limit() > 0 ? kPageTimeout : 0s);
}

Result<etcdserverpb::RangeResponse> Connection::Get(const std::string& key, int64_t revision) {
  etcdserverpb::RangeRequest request;
  request.set_key(key);
  request.set_revision(revision);
  return Range(request);
}

Result<etcdserverpb::TxnResponse> Connection::Txn(const etcdserverpb::TxnRequest& request) {
  return Call<etcdserverpb::TxnResponse>(&etcdserverpb::KV::Stub::Txn, request);
}

Result<> Connection::Compact(int64_t revision) {
  etcdserverpb::CompactionRequest request;
  request.set_revision(revision);
  const auto reply = Call<etcdserverpb::CompactionResponse>(&etcdserverpb::KV::Stub::Compact, request);
  if (reply.ok()) return {};
  Error error = reply.error();
  if (error.message.ends_with("permission denied")) {
    error.message +=
        ". Compaction needs etcd's root role: grant it to skiff's user, or start etcd with "
        "--auto-compaction-retention. Otherwise etcd's history grows until it is over its quota";
  }
  return error;
}

Result<etcdserverpb::DeleteRangeResponse> Connection::DeleteRange(const etcdserverpb::DeleteRangeRequest& request) {
  Attempt attempt(*this, false);
  attempt.Allow(kLongestAttempt);
  etcdserverpb::DeleteRangeResponse response;
  const grpc::Status status = attempt.member().keys->DeleteRange(&attempt.context, request, &response);
  if (!status.ok()) return attempt.Failed(status);
  return response;
}

Result<bool> Connection::OverQuota() {
  Attempt attempt(*this, false);
  attempt.Allow(kStatusTimeout);
  etcdserverpb::StatusResponse response;
  const grpc::Status status = attempt.member().maintenance->Status(&attempt.context, {}, &response);
  if (!status.ok()) return Fail(ReasonFor(status), "etcd at {}: {}", attempt.member().url, status.error_message());
  return std::any_of(response.errors().begin(), response.errors().end(),
                     [](const std::string& alarm) { return alarm.find("NOSPACE") != std::string::npos; });
}

bool IsOverQuota(const Error& error) { return error.message.ends_with("database space exceeded"); }

Error Connection::Watch(const etcdserverpb::WatchCreateRequest& request,
                        const std::function<Result<>(const etcdserverpb::WatchResponse&)>& receive) {
  Attempt attempt(*this, true);
  const auto stream = attempt.member().watches->Watch(&attempt.context);
  etcdserverpb::WatchRequest opening;
  *opening.mutable_create_request() = request;
  stream->Write(opening);

  Result<> outcome;
  etcdserverpb::WatchResponse response;
  while (outcome.ok() && stream->Read(&response)) {
    give_up_at_ = kNever;
    outcome = receive(response);
  }
  if (!outcome.ok()) attempt.context.TryCancel();
  const grpc::Status status = stream->Finish();
  return outcome.ok() ? attempt.Failed(status) : outcome.error();
}

void Connection::InterruptWatch() {
  const std::lock_guard lock(mutex_);
  for (Attempt* attempt : attempts_) {
    if (attempt->is_watch) attempt->context.TryCancel();
  }
}

void Connection::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (Attempt* attempt : attempts_) attempt->context.TryCancel();
}

}  // namespace skiff::storage::etcd
