#include "containers/pod/tokens.h"

#include <algorithm>

#include "api/object.h"
#include "client/typed.h"
#include "proto/authentication/v1/authentication.pb.h"
#include "proto/core/v1/config.pb.h"

namespace skiff::containers {

Result<std::string> PodTokens::Get(const core::v1::Pod& pod, const core::v1::ServiceAccountTokenProjection& wanted) {
  const std::pair key(wanted.audience(), wanted.expiration_seconds());
  const auto held = tokens_.find(key);
  if (held != tokens_.end() && clock_.Now() < held->second.refresh) return held->second.text;
  const Result<Token> fresh = Request(pod, wanted);
  if (fresh.ok()) return (tokens_[key] = *fresh).text;
  if (held != tokens_.end() && clock_.Now() < held->second.expiry) return held->second.text;
  return Within("failed to fetch token", fresh.error());
}

std::optional<Time> PodTokens::NextRefresh() const {
  std::optional<Time> next;
  for (const auto& [key, token] : tokens_) next = std::min(token.refresh, next.value_or(token.refresh));
  return next;
}

Result<PodTokens::Token> PodTokens::Request(const core::v1::Pod& pod,
                                            const core::v1::ServiceAccountTokenProjection& wanted) const {
  authentication::v1::TokenRequest request;
  authentication::v1::TokenRequestSpec& spec = *request.mutable_spec();
  if (!wanted.audience().empty()) spec.add_audiences(wanted.audience());
  if (wanted.has_expiration_seconds()) spec.set_expiration_seconds(wanted.expiration_seconds());
  authentication::v1::BoundObjectReference& bound = *spec.mutable_bound_object_ref();
  bound.set_api_version("v1");
  bound.set_kind("Pod");
  bound.set_name(pod.metadata().name());
  bound.set_uid(pod.metadata().uid());

  const client::Typed<core::v1::ServiceAccount> accounts(client_, pod.metadata().namespace_());
  const client::Response response = SKIFF_TRY(
      client_.Do(accounts.Carrying(client::Verb::kCreate, pod.spec().service_account_name(), "token", request)));
  const auto issued = api::Decode<authentication::v1::TokenRequest>(*response.object);
  const Time now = clock_.Now();
  const Time expiry = api::TimeOf(issued.status().expiration_timestamp());
  return Token{issued.status().token(), expiry, now + std::min<Duration>((expiry - now) / 5 * 4, std::chrono::days(1))};
}

}  // namespace skiff::containers
