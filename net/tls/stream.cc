#include "net/tls/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "net/address.h"

namespace skiff::net {
namespace {

TlsStream::Transport& TransportOf(BIO* bio) { return *static_cast<TlsStream::Transport*>(BIO_get_data(bio)); }

int ReadForOpenSsl(BIO* bio, char* into, int size) {
  BIO_clear_retry_flags(bio);
  const ptrdiff_t count = TransportOf(bio).socket->TryRead({into, static_cast<size_t>(size)});
  if (count < 0 && errno == EAGAIN) BIO_set_retry_read(bio);
  if (count == 0) BIO_set_flags(bio, BIO_FLAGS_IN_EOF);
  return static_cast<int>(count);
}

int WriteForOpenSsl(BIO* bio, const char* bytes, int size) {
  BIO_clear_retry_flags(bio);
  TlsStream::Transport& transport = TransportOf(bio);
  if (transport.records != nullptr) {
    transport.records->append(bytes, size);
    return size;
  }
  // Each packet costs a pass through the network stack, and wakes the peer.
  const std::string_view record(bytes, size);
  const bool last = transport.records_to_follow == 0;
  const ptrdiff_t count = last ? transport.socket->TryWrite(record) : transport.socket->TryWritePart(record);
  if (!last && count > 0) --transport.records_to_follow;
  if (count < 0 && errno == EAGAIN) BIO_set_retry_write(bio);
  return static_cast<int>(count);
}

long ControlForOpenSsl(BIO* bio, int command, long /*number*/, void* /*pointer*/) {
  if (command == BIO_CTRL_EOF) return BIO_test_flags(bio, BIO_FLAGS_IN_EOF) != 0;
  return command == BIO_CTRL_FLUSH;
}

// OpenSSL's own socket BIO would raise SIGPIPE.
const BIO_METHOD* SocketBioMethod() {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "skiff socket");
    BIO_meth_set_read(method, ReadForOpenSsl);
    BIO_meth_set_write(method, WriteForOpenSsl);
    BIO_meth_set_ctrl(method, ControlForOpenSsl);
    return method;
  }();
  return kMethod;
}

Error TlsFailure(const SSL* session, int kind) {
  if (kind == SSL_ERROR_SYSCALL && ERR_peek_error() == 0) return ConnectionError("TLS");
  const int reason = ERR_GET_REASON(ERR_peek_error());
  Error error = OpenSslError(reason == SSL_R_HTTP_REQUEST ? Reason::kBadRequest : Reason::kServiceUnavailable, "TLS");
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    error.message += fmt::format(": {}", X509_verify_cert_error_string(SSL_get_verify_result(session)));
  }
  return error;
}

}  // namespace

TlsStream::TlsStream(const TlsContext& context, std::unique_ptr<Socket> socket)
    : socket_(std::move(socket)), session_(SSL_new(context.native())) {
  BIO* bio = BIO_new(SocketBioMethod());
  if (session_ == nullptr || bio == nullptr) Fatal("out of memory for a TLS session");
  BIO_set_data(bio, &transport_);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_.get(), bio, bio);
}

template <typename Call>
Result<bool> TlsStream::Drive(Deadline deadline, Call call) {
  while (true) {
    std::unique_lock lock(mutex_);
    // Whatever else ran on this thread may have left errors, which would be taken for this call's.
    if (ERR_peek_error() != 0) ERR_clear_error();
    const int outcome = call(session_.get());
    if (outcome > 0) return true;
    const int kind = SSL_get_error(session_.get(), outcome);
    if (kind == SSL_ERROR_ZERO_RETURN) return false;
    if (kind != SSL_ERROR_WANT_READ && kind != SSL_ERROR_WANT_WRITE) return TlsFailure(session_.get(), kind);
    lock.unlock();
    SKIFF_TRY(
        socket_->Wait(kind == SSL_ERROR_WANT_READ ? Socket::Direction::kRead : Socket::Direction::kWrite, deadline));
  }
}

Result<> TlsStream::ShakeHands(int (*role)(SSL*), Deadline deadline) {
  if (SKIFF_TRY(Drive(deadline, role))) return {};
  return Fail(Reason::kServiceUnavailable, "the connection was closed during the TLS handshake");
}

void TlsStream::OfferProtocols(const char* protocols) {
  SSL_set_app_data(session_.get(), const_cast<char*>(protocols));  // For a server's context to choose from.
  SSL_set_alpn_protos(session_.get(), reinterpret_cast<const unsigned char*>(protocols), std::strlen(protocols));
}

std::string_view TlsStream::protocol() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(session_.get(), &name, &size);
  return {reinterpret_cast<const char*>(name), size};
}

Result<> TlsStream::Accept(Deadline deadline) { return ShakeHands(SSL_accept, deadline); }

Result<> TlsStream::Connect(const std::string& server_name, Deadline deadline) {
  SSL* session = session_.get();
  const bool named = PackIpAddress(server_name).empty()
                         ? SSL_set_tlsext_host_name(session, server_name.c_str()) == 1 &&
                               SSL_set1_host(session, server_name.c_str()) == 1
                         : X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), server_name.c_str()) == 1;
  if (!named) return OpenSslError(Reason::kBadRequest, "the server's name is not valid");
  // As in Go, a common name does not stand in for a missing alternative name.
  SSL_set_hostflags(session, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return ShakeHands(SSL_connect, deadline);
}

std::optional<PeerIdentity> TlsStream::VerifiedPeer() const {
  const X509* certificate = SSL_get0_peer_certificate(session_.get());
  if (certificate == nullptr || SSL_get_verify_result(session_.get()) != X509_V_OK) return std::nullopt;
  return IdentityIn(certificate);
}

Result<size_t> TlsStream::Read(std::span<char> into, Deadline deadline) {
  size_t count = 0;
  SKIFF_TRY(Drive(deadline, [&](SSL* session) { return SSL_read_ex(session, into.data(), into.size(), &count); }));
  return count;
}

Result<> TlsStream::Write(std::string_view bytes, Deadline deadline) {
  size_t count = 0;
  size_t to_follow = (bytes.size() - 1) / SSL3_RT_MAX_PLAIN_LENGTH;
  const auto write = [&](SSL* session) {
    transport_.records_to_follow = to_follow;
    const int outcome = SSL_write_ex(session, bytes.data(), bytes.size(), &count);
    to_follow = std::exchange(transport_.records_to_follow, 0);
    return outcome;
  };
  if (bytes.empty() || SKIFF_TRY(Drive(deadline, write))) return {};
  return Fail(Reason::kServiceUnavailable, "the connection was closed");
}

TlsStream::Arrived TlsStream::ReadArrived(std::span<char> into) {
  const std::lock_guard lock(mutex_);
  if (ERR_peek_error() != 0) ERR_clear_error();
  Arrived arrived;
  for (size_t count = 0; arrived.count < into.size(); arrived.count += count) {
    if (SSL_read_ex(session_.get(), &into[arrived.count], into.size() - arrived.count, &count) == 1) continue;
    arrived.ended = SSL_get_error(session_.get(), 0) != SSL_ERROR_WANT_READ;
    break;
  }
  return arrived;
}

Result<> TlsStream::Encrypt(std::string_view bytes, std::string& records) {
  // No exception may pass through OpenSSL, so the room is made here. This is more than any cipher adds.
  records.reserve(records.size() + bytes.size() + bytes.size() / 4 + 256);
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  transport_.records = &records;
  const int outcome = SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count);
  transport_.records = nullptr;
  if (outcome != 1) return OpenSslError(Reason::kServiceUnavailable, "TLS");
  return {};
}

void TlsStream::CloseWrite() {
  {
    const std::lock_guard lock(mutex_);
    if ((SSL_get_shutdown(session_.get()) & SSL_SENT_SHUTDOWN) == 0) SSL_shutdown(session_.get());
    ERR_clear_error();
  }
  socket_->CloseWrite();
}

}  // namespace skiff::net
