#include "net/tls/context.h"

#include <openssl/ssl.h>

#include <cstring>
#include <utility>
#include <vector>

#include "net/tls/openssl.h"

namespace skiff::net {
namespace {

using SharedTlsContext = std::shared_ptr<const TlsContext>;

Result<> UseKeyPair(SSL_CTX* native, std::string_view certificate, std::string_view key) {
  const std::vector<Owned<X509>> chain = SKIFF_TRY(ParseCertificates(certificate));
  const Owned<EVP_PKEY> private_key = SKIFF_TRY(ParsePrivateKey(key));
  bool used = SSL_CTX_use_cert_and_key(native, chain.front().get(), private_key.get(), nullptr, 1) == 1;
  for (size_t i = 1; i < chain.size(); ++i) used = used && SSL_CTX_add1_chain_cert(native, chain[i].get()) == 1;
  if (!used) return OpenSslError(Reason::kBadRequest, "cannot use the certificate with its key");
  return {};
}

Result<> TrustAuthorities(SSL_CTX* native, std::string_view authorities) {
  X509_STORE* store = SSL_CTX_get_cert_store(native);
  // As in Go, whatever is listed is trusted, root or not.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  const std::vector<Owned<X509>> parsed = SKIFF_TRY(ParseCertificates(authorities));
  for (const Owned<X509>& authority : parsed) {
    if (X509_STORE_add_cert(store, authority.get()) != 1) return OpenSslError(Reason::kBadRequest, "cannot trust a CA");
  }
  return {};
}

Result<SharedTlsContext> NewTlsContext(const SSL_METHOD* method, std::string_view certificate, std::string_view key) {
  InitializeOpenSsl();
  SSL_CTX* native = SSL_CTX_new(method);
  if (native == nullptr) return OpenSslError(Reason::kInternalError, "cannot set up TLS");
  auto context = std::make_shared<const TlsContext>(native);
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // In Go's order. OpenSSL would put AES-256 first, which costs more for each byte.
  SSL_CTX_set_ciphersuites(native, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
  // HTTP's framing shows a truncated message, so an end without a TLS goodbye is taken as any other.
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(native, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(native, 1);  // A record's header and content then take one system call.
  // Clients keep their connections, so sessions are not worth resuming.
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native, 0);
  if (!certificate.empty() || !key.empty()) SKIFF_TRY(UseKeyPair(native, certificate, key));
  return context;
}

// Lets the handshake go on with the failure on record: the client may have a token as well.
int RecordClientVerification(X509_STORE_CTX* verification, void* /*unused*/) {
  if (X509_verify_cert(verification) != 1 && X509_STORE_CTX_get_error(verification) == X509_V_OK) {
    X509_STORE_CTX_set_error(verification, X509_V_ERR_UNSPECIFIED);
  }
  return 1;
}

// Among those of TlsStream::OfferProtocols. A client that knows none of them gets no answer, and may try its luck.
int ChooseAlpnProtocol(SSL* session, const unsigned char** chosen, unsigned char* size, const unsigned char* theirs,
                       unsigned their_size, void* /*unused*/) {
  const auto* ours = static_cast<const char*>(SSL_get_app_data(session));
  if (ours == nullptr) return SSL_TLSEXT_ERR_NOACK;
  const int outcome =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), size, reinterpret_cast<const unsigned char*>(ours),
                            std::strlen(ours), theirs, their_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

}  // namespace

TlsContext::~TlsContext() { SSL_CTX_free(native_); }

Result<SharedTlsContext> TlsContext::ForServer(std::string_view certificate, std::string_view key,
                                               std::string_view client_ca) {
  if (certificate.empty()) return Fail(Reason::kBadRequest, "a TLS server needs a certificate");
  SharedTlsContext context = SKIFF_TRY(NewTlsContext(TLS_server_method(), certificate, key));
  SSL_CTX_set_alpn_select_cb(context->native(), ChooseAlpnProtocol, nullptr);
  if (client_ca.empty()) return context;
  SKIFF_TRY(TrustAuthorities(context->native(), client_ca));
  SSL_CTX_set_verify(context->native(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context->native(), RecordClientVerification, nullptr);
  return context;
}

Result<SharedTlsContext> TlsContext::ForClient(std::string_view ca, std::string_view certificate,
                                               std::string_view key) {
  SharedTlsContext context = SKIFF_TRY(ForUnverifiedClient(certificate, key));
  SSL_CTX_set_verify(context->native(), SSL_VERIFY_PEER, nullptr);
  if (!ca.empty()) {
    SKIFF_TRY(TrustAuthorities(context->native(), ca));
  } else if (SSL_CTX_set_default_verify_paths(context->native()) != 1) {
    return OpenSslError(Reason::kInternalError, "cannot load the system's certificate authorities");
  }
  return context;
}

Result<SharedTlsContext> TlsContext::ForUnverifiedClient(std::string_view certificate, std::string_view key) {
  return NewTlsContext(TLS_client_method(), certificate, key);
}

}  // namespace skiff::net
