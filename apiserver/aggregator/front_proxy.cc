#include "apiserver/aggregator/front_proxy.h"

#include <algorithm>
#include <set>

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/observe/audit.h"
#include "apiserver/registry/keys.h"
#include "apiserver/request/identities.h"
#include "net/http/url.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::apiserver {
namespace {

bool IsHopByHop(std::string_view name) {
  constexpr std::string_view kNames[] = {"connection", "content-length",    "expect", "host", "keep-alive", "te",
                                         "trailer",    "transfer-encoding", "upgrade"};
  return Contains(kNames, name) || name.starts_with("proxy-");
}

// Some servers read an underscore as a hyphen.
bool SpeaksOfTheSender(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name == "authorization" || name.starts_with("x-remote-") || name.starts_with("impersonate-") ||
         name.starts_with("x-forwarded-");
}

// Header names have no case, so a capital in a key is escaped too.
std::string EscapeExtraKey(std::string_view key) {
  std::string escaped;
  for (const char character : key) {
    escaped += character >= 'A' && character <= 'Z' ? "%" + EncodeHex({&character, 1}) : net::Escape({&character, 1});
  }
  return escaped;
}

void FillAuthentication(const std::string& client_ca, const std::string& front_proxy_ca, bool keep_others,
                        api::StringMap& data) {
  const auto trust = [&](std::string& bundle, const std::string& authority) {
    if (!keep_others) bundle.clear();
    if (bundle.find(authority) == std::string::npos) bundle += authority;
  };
  trust(data["client-ca-file"], client_ca);
  trust(data["requestheader-client-ca-file"], front_proxy_ca);
  data["requestheader-allowed-names"] = fmt::format("[{:?}]", kFrontProxyClient);
  data["requestheader-username-headers"] = R"(["X-Remote-User"])";
  data["requestheader-uid-headers"] = R"(["X-Remote-Uid"])";
  data["requestheader-group-headers"] = R"(["X-Remote-Group"])";
  data["requestheader-extra-headers-prefix"] = R"(["X-Remote-Extra-"])";
}

}  // namespace

std::string EscapePath(std::string_view path) {
  constexpr std::string_view kPlain = "/*:@,=";
  std::string escaped;
  for (const char character : path)
    escaped += Contains(kPlain, character) ? std::string(1, character) : net::Escape({&character, 1});
  return escaped;
}

net::Fields EndToEndHeaders(const net::Fields& headers) {
  std::set<std::string> named;
  for (const auto& [name, value] : headers) {
    if (!EqualIgnoringCase(name, "Connection")) continue;
    for (const std::string_view token : Split(value, ',')) named.insert(Lower(Trim(token)));
  }
  net::Fields kept;
  for (const auto& header : headers) {
    const std::string name = Lower(header.first);
    if (!IsHopByHop(name) && !named.contains(name)) kept.push_back(header);
  }
  return kept;
}

Result<net::Fields> HeadersOnBehalfOf(const client::Identity& user, const net::Fields& headers) {
  net::Fields claims{{"X-Remote-User", user.name}};
  if (!user.uid.empty()) claims.emplace_back("X-Remote-Uid", user.uid);
  for (const std::string& group : user.groups) claims.emplace_back("X-Remote-Group", group);
  for (const auto& [key, value] : user.extra) claims.emplace_back("X-Remote-Extra-" + EscapeExtraKey(key), value);
  for (const auto& [name, value] : claims) {
    if (Trim(value) != value || Printable(value) != value)
      return Fail(Reason::kForbidden, "{:?} cannot be passed to an extension server in {}", value, name);
  }
  net::Fields forwarded = EndToEndHeaders(headers);
  std::erase_if(forwarded, [](const auto& header) { return SpeaksOfTheSender(Lower(header.first)); });
  if (net::HeaderHasToken(headers, "Connection", "upgrade")) {
    forwarded.emplace_back("Connection", "Upgrade");
    forwarded.emplace_back("Upgrade", net::Header(headers, "Upgrade"));
  }
  if (const std::string_view host = net::Header(headers, "Host"); !host.empty()) {
    forwarded.emplace_back("X-Forwarded-Host", host);
    forwarded.emplace_back("X-Forwarded-Proto", "https");
  }
  forwarded.insert(forwarded.end(), claims.begin(), claims.end());
  return forwarded;
}

// Straight into the store, like the other objects that a cluster starts with.
Result<> PublishAuthentication(Registry& registry, const std::string& client_ca, const std::string& front_proxy_ca) {
  constexpr char kName[] = "extension-apiserver-authentication";
  const std::string key = KeyOf(api::ResourceOf<core::v1::ConfigMap>(), "kube-system", kName);
  const Time now = registry.clock().Now();
  while (true) {
    const storage::RecordPtr stored = registry.store().Get(key);
    auto config = api::Decode<core::v1::ConfigMap>(stored ? std::string_view(stored->value) : "");
    const std::string before = api::Encode(config);
    if (!stored) {
      meta::v1::ObjectMeta& metadata = *config.mutable_metadata();
      metadata.set_namespace_("kube-system");
      metadata.set_name(kName);
      metadata.set_uid(registry.random().Uid());
      *metadata.mutable_creation_timestamp() = api::Timestamp(now);
    }
    FillAuthentication(client_ca, front_proxy_ca, registry.options().shared_store, *config.mutable_data());
    if (api::Encode(config) == before) return {};
    const Call call{ApiServerIdentity(), {.verb = stored ? client::Verb::kUpdate : client::Verb::kCreate}, "skiff"};
    const Result<storage::Event> written =
        registry.store().Write({key, stored ? stored->revision : 0, api::Encode(config), AuditRecord(call, now)});
    if (written.ok()) return {};
    if (!written.Is(Reason::kConflict)) return written.error();
    SKIFF_TRY(registry.store().CatchUp());
  }
}

}  // namespace skiff::apiserver
