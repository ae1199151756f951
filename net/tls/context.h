#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"

struct ssl_ctx_st;

namespace skiff::net {

// Credentials and trust for one side of TLS 1.2 or 1.3. All text is PEM. Thread-safe.
class TlsContext {
 public:
  // With `client_ca`, clients are asked for a certificate. One that is missing or does not verify leaves the
  // connection without a peer identity.
  static Result<std::shared_ptr<const TlsContext>> ForServer(std::string_view certificate, std::string_view key,
                                                             std::string_view client_ca = {});
  // Trusts only `ca`; or, if that is empty, the system's authorities. The certificate and key are optional.
  static Result<std::shared_ptr<const TlsContext>> ForClient(std::string_view ca, std::string_view certificate = {},
                                                             std::string_view key = {});
  // Trusts any server, as HTTPS probes and `insecure-skip-tls-verify` do.
  static Result<std::shared_ptr<const TlsContext>> ForUnverifiedClient(std::string_view certificate = {},
                                                                       std::string_view key = {});

  explicit TlsContext(ssl_ctx_st* owned) : native_(owned) {}
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;
  ~TlsContext();

  ssl_ctx_st* native() const { return native_; }

 private:
  ssl_ctx_st* const native_;
};

}  // namespace skiff::net
