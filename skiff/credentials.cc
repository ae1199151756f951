#include "skiff/credentials.h"

#include <array>

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/registry/keys.h"
#include "base/file.h"
#include "base/text.h"
#include "net/tls/crypto.h"
#include "proto/core/v1/config.pb.h"

namespace skiff {
namespace {

// Each part, by the name of its file and of its key in the shared Secret.
std::array<std::pair<std::string, std::string*>, 4> CredentialParts(Credentials& credentials) {
  return {{{"ca.key", &credentials.authority.key},
           {"ca.crt", &credentials.authority.certificate},
           {"token", &credentials.token},
           {"service-account.key", &credentials.signing_key}}};
}

// Unsynced, to keep start-up short: a file that a power cut leaves empty is made again, as is the kubeconfig.
Result<> SaveChangedCredentials(Credentials before, Credentials after, const std::filesystem::path& folder) {
  const auto old_parts = CredentialParts(before);
  const auto parts = CredentialParts(after);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (*parts[i].second == *old_parts[i].second) continue;
    SKIFF_TRY(WritePrivateFile(folder / parts[i].first, *parts[i].second, Durability::kUnsynced));
  }
  return {};
}

// Each server has its own, whatever it shares with others.
Result<net::KeyPair> LoadFrontProxyAuthority(const std::filesystem::path& folder) {
  const std::filesystem::path certificate = folder / "front-proxy-ca.crt";
  const std::filesystem::path key = folder / "front-proxy-ca.key";
  net::KeyPair authority{ReadFile(certificate).value_or(""), ReadFile(key).value_or("")};
  if (!authority.certificate.empty() && !authority.key.empty()) return authority;
  authority = SKIFF_TRY(net::CreateAuthority("skiff front proxy " + net::SecretToken().substr(0, 8)));
  SKIFF_TRY(WritePrivateFile(key, authority.key, Durability::kUnsynced));
  SKIFF_TRY(WritePrivateFile(certificate, authority.certificate, Durability::kUnsynced));
  return authority;
}

}  // namespace

Result<Credentials> LoadCredentials(const std::filesystem::path& folder) {
  Credentials found;
  for (const auto& [name, part] : CredentialParts(found)) {
    const Result<std::string> content = ReadFile(folder / name);
    if (!content.Is(Reason::kNotFound)) *part = SKIFF_TRY(content);
  }
  found.token = std::string(Trim(found.token));

  Credentials complete = found;
  if (found.authority.certificate.empty() || found.authority.key.empty()) {
    complete.authority = SKIFF_TRY(net::CreateAuthority("skiff"));
  }
  if (found.token.empty()) complete.token = net::SecretToken();
  if (found.signing_key.empty()) complete.signing_key = net::SecretToken();
  SKIFF_TRY(SaveChangedCredentials(found, complete, folder));
  complete.front_proxy_authority = SKIFF_TRY(LoadFrontProxyAuthority(folder));
  return complete;
}

Result<Credentials> ShareCredentials(const Credentials& own, const std::filesystem::path& folder, storage::Store& store,
                                     const Clock& clock, Random& random) {
  Credentials shared = own;
  core::v1::Secret secret;
  meta::v1::ObjectMeta& metadata = *secret.mutable_metadata();
  metadata.set_namespace_("kube-system");
  metadata.set_name("skiff-credentials");
  metadata.set_uid(random.Uid());
  *metadata.mutable_creation_timestamp() = api::Timestamp(clock.Now());
  secret.set_type("Opaque");
  for (const auto& [name, part] : CredentialParts(shared)) (*secret.mutable_data())[name] = *part;

  const Result<storage::Event> offered = store.Write({apiserver::kSharedCredentialsKey, 0, api::Encode(secret)});
  if (!offered.Is(Reason::kConflict)) SKIFF_TRY(offered);
  if (const storage::RecordPtr record = store.Get(apiserver::kSharedCredentialsKey)) api::Decode(record->value, secret);
  for (const auto& [name, part] : CredentialParts(shared)) {
    *part = api::ValueOf(secret.data(), name);
    if (part->empty()) return Fail(Reason::kInternalError, "the Secret kube-system/skiff-credentials lacks {}", name);
  }
  SKIFF_TRY(SaveChangedCredentials(own, shared, folder));
  return shared;
}

}  // namespace skiff
