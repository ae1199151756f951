#include "apiserver/auth/credentials.h"

#include <algorithm>
#include <array>

#include "api/codec.h"
#include "api/object.h"
#include "api/status.h"
#include "apiserver/auth/jwt.h"
#include "apiserver/request/identities.h"
#include "apiserver/validation/validation.h"
#include "net/tls/crypto.h"
#include "proto/authentication/v1/authentication.pb.h"

namespace skiff::apiserver {
namespace {

constexpr std::string_view kTokenIssuer = "https://kubernetes.default.svc";  // And the API's own audience.
constexpr int64_t kInjectedTokenSeconds = 3607;
constexpr int64_t kExtendedTokenSeconds = int64_t{365} * 86400;

// An object that a token dies with, and the claim that names it.
struct BindableKind {
  std::string_view kind;
  std::string_view claim;
  std::string_view resource;
};

constexpr std::array<BindableKind, 4> kBindableKinds = {{
    {"ServiceAccount", "serviceaccount", "serviceaccounts"},
    {"Pod", "pod", "pods"},
    {"Secret", "secret", "secrets"},
    {"Node", "node", "nodes"},
}};

Result<meta::v1::ObjectMeta> ReadBoundObject(Registry& registry, const BindableKind& bindable,
                                             std::string_view namespace_name, std::string_view name) {
  const KindPtr kind = registry.catalog().FindStored(bindable.resource);
  const Bytes object = registry.Read(kind->resource, namespace_name, name);
  if (!object) return api::NotFound(kind->resource.id, name);
  return api::MetaView(*object).Decode();
}

// An object that is on its way out keeps its tokens for a minute past its grace period.
Result<> CheckBoundObjects(Registry& registry, const api::Json& bound, client::Identity& user) {
  for (const BindableKind& bindable : kBindableKinds) {
    const api::Json* claim = api::Find(bound, bindable.claim);
    if (claim == nullptr) continue;
    const auto found =
        ReadBoundObject(registry, bindable, api::TextAt(bound, "namespace"), api::TextAt(*claim, "name"));
    const bool alive = found.ok() && found->uid() == api::TextAt(*claim, "uid") &&
                       (!found->has_deletion_timestamp() ||
                        api::TimeOf(found->deletion_timestamp()) > registry.clock().Now() - std::chrono::minutes(1));
    if (!alive) return Fail(Reason::kUnauthorized, "the token's {} no longer exists", bindable.kind);
    if (bindable.claim != "pod" && bindable.claim != "node") continue;
    user.extra.emplace_back(fmt::format("authentication.kubernetes.io/{}-name", bindable.claim), found->name());
    user.extra.emplace_back(fmt::format("authentication.kubernetes.io/{}-uid", bindable.claim), found->uid());
  }
  return {};
}

api::JsonObject BoundObjectClaim(const meta::v1::ObjectMeta& metadata) {
  return {{"name", metadata.name()}, {"uid", metadata.uid()}};
}

Result<> BindToken(Registry& registry, const client::Request& request, authentication::v1::BoundObjectReference& wanted,
                   api::JsonObject& bound) {
  const auto* bindable =
      std::ranges::find(kBindableKinds.begin() + 1, kBindableKinds.end(), wanted.kind(), &BindableKind::kind);
  if (bindable == kBindableKinds.end()) {
    return Fail(Reason::kBadRequest, "a token can be bound to a Pod, a Secret or a Node, not to a {:?}", wanted.kind());
  }
  const meta::v1::ObjectMeta metadata =
      SKIFF_TRY(ReadBoundObject(registry, *bindable, request.namespace_name, wanted.name()));
  if (!wanted.uid().empty() && wanted.uid() != metadata.uid()) {
    return api::Conflict({"", "v1", std::string(bindable->resource)}, wanted.name(),
                         "the bound object has another UID");
  }
  wanted.set_uid(metadata.uid());
  bound[bindable->claim] = BoundObjectClaim(metadata);
  return {};
}

}  // namespace

Result<client::Identity> Credentials::Authenticate(std::string_view authorization,
                                                   const std::optional<net::PeerIdentity>& peer) {
  if (peer && !peer->common_name.empty()) {
    client::Identity user{peer->common_name, peer->organizations};
    user.groups.emplace_back(kAuthenticatedGroup);
    return user;
  }
  const auto [scheme, token] = Cut(Trim(authorization), ' ');
  if (EqualIgnoringCase(scheme, "Bearer")) {
    Result<Bearer> bearer = Review(token, {});
    if (bearer.ok()) return std::move(bearer->user);
    if (!bearer.Is(Reason::kUnauthorized)) return bearer.error();
  }
  return Fail(Reason::kUnauthorized, "Unauthorized");  // A stranger is not told why.
}

Result<Credentials::Bearer> Credentials::Review(std::string_view token, std::vector<std::string> audiences) const {
  if (audiences.empty()) audiences.emplace_back(kTokenIssuer);
  if (!token.empty() && net::EqualInConstantTime(token, options_.admin_token) && Contains(audiences, kTokenIssuer)) {
    return Bearer{{"admin", {std::string(kAdministrators), std::string(kAuthenticatedGroup)}},
                  {std::string(kTokenIssuer)}};
  }
  const std::optional<api::Json> claims = VerifyJwt(token, options_.signing_key);
  if (!claims || !claims->is_object() || !claims->get_object().contains("kubernetes.io"))
    return Fail(Reason::kUnauthorized, "invalid bearer token");
  if (api::IntegerAt(*claims, "exp") <= api::Timestamp(registry_.clock().Now()).seconds()) {
    return Fail(Reason::kUnauthorized, "service account token has expired");
  }
  std::erase_if(audiences,
                [&](const std::string& wanted) { return !Contains(api::ArrayAt(*claims, "aud"), api::Json(wanted)); });
  if (audiences.empty()) return Fail(Reason::kUnauthorized, "the token is meant for other audiences");

  const api::Json& bound = *claims->get_object().if_contains("kubernetes.io");
  const ServiceAccountName account{api::TextAt(bound, "namespace"), api::TextAt(bound, "serviceaccount.name")};
  client::Identity user{account.User(), account.Groups(), std::string(api::TextAt(bound, "serviceaccount.uid"))};
  user.extra.emplace_back("authentication.kubernetes.io/credential-id",
                          fmt::format("JTI={}", api::TextAt(*claims, "jti")));
  SKIFF_TRY(registry_.store().CatchUp());
  SKIFF_TRY(CheckBoundObjects(registry_, bound, user));
  return Bearer{std::move(user), std::move(audiences)};
}

Result<client::Response> Credentials::Issue(Call& call) const {
  if (options_.signing_key.empty()) return Fail(Reason::kNotImplemented, "this server has no key to sign tokens with");
  const api::Type& type = api::TypeOf<authentication::v1::TokenRequest>();
  auto request = api::Decode<authentication::v1::TokenRequest>(SKIFF_TRY(registry_.DecodeBody(call, type)));
  const meta::v1::ObjectMeta account =
      SKIFF_TRY(ReadBoundObject(registry_, kBindableKinds[0], call.request.namespace_name, call.request.name));

  authentication::v1::TokenRequestSpec& spec = *request.mutable_spec();
  if (spec.audiences().empty()) spec.add_audiences(std::string(kTokenIssuer));
  if (!spec.has_expiration_seconds()) spec.set_expiration_seconds(3600);
  std::vector<Cause> causes;
  const FieldPath root(causes);
  if (!root("spec.expirationSeconds").Between(spec.expiration_seconds(), 600, int64_t{1} << 32)) {
    return api::Invalid("authentication.k8s.io", type.kind, account.name(), std::move(causes));
  }
  api::JsonObject bound = {{"namespace", account.namespace_()}, {"serviceaccount", BoundObjectClaim(account)}};
  if (spec.has_bound_object_ref())
    SKIFF_TRY(BindToken(registry_, call.request, *spec.mutable_bound_object_ref(), bound));

  const meta::v1::Time now = api::Timestamp(registry_.clock().Now());
  const int64_t expiry = now.seconds() + spec.expiration_seconds();
  // As on Kubernetes, the token that admission gives a pod outlives what its holder is told, since many programs read
  // it only once. It still ends with the pod.
  const bool extended = spec.expiration_seconds() == kInjectedTokenSeconds && bound.contains("pod") &&
                        spec.audiences_size() == 1 && spec.audiences(0) == kTokenIssuer;
  if (extended) bound["warnafter"] = expiry;
  const api::JsonObject claims = {{"iss", kTokenIssuer},
                                  {"sub", ServiceAccountName{account.namespace_(), account.name()}.User()},
                                  {"aud", api::JsonArray(spec.audiences().begin(), spec.audiences().end())},
                                  {"iat", now.seconds()},
                                  {"nbf", now.seconds()},
                                  {"exp", extended ? now.seconds() + kExtendedTokenSeconds : expiry},
                                  {"jti", registry_.random().Uid()},
                                  {"kubernetes.io", std::move(bound)}};
  request.mutable_metadata()->set_name(account.name());
  request.mutable_metadata()->set_namespace_(account.namespace_());
  *request.mutable_metadata()->mutable_creation_timestamp() = now;
  request.mutable_status()->set_token(call.request.dry_run ? "" : SignJwt(claims, options_.signing_key));
  request.mutable_status()->mutable_expiration_timestamp()->set_seconds(expiry);
  return client::Response{.code = 201, .type = type, .object = Share(api::Encode(request))};
}

}  // namespace skiff::apiserver
