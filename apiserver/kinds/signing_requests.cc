#include <algorithm>

#include "api/conditions.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/name_prefix.h"
#include "net/tls/signing_request.h"
#include "proto/certificates/v1/signing_request.pb.h"

namespace skiff::apiserver {
namespace {

using SigningCondition = certificates::v1::CertificateSigningRequestCondition;
using SigningStatus = certificates::v1::CertificateSigningRequestStatus;

void ValidateSignerName(std::string_view name, const FieldPath& at) {
  constexpr size_t kMaxLength = 571;
  if (!at.Present(name)) return;
  if (std::ranges::count(name, '/') != 1 || name.ends_with('/'))
    return at.Invalid(name, "must be a fully qualified domain and path of the form 'example.com/signer-name'");
  const auto [domain, path] = Cut(name, '/');
  if (domain.size() > 253) at.TooLong(253);
  if (!Contains(domain, '.')) at.Invalid(domain, "should be a domain with at least two segments separated by dots");
  for (const std::string_view label : Split(domain, '.')) at.Satisfies(label, api::CheckDnsLabel);
  for (const std::string_view label : Split(path, '.')) at.Satisfies(label, api::CheckDnsSubdomain);
  if (name.size() > kMaxLength) at.TooLong(kMaxLength);
  if (name == "kubernetes.io/legacy-unknown") at.Invalid(name, "the legacy signerName is not allowed");
}

void ValidateSigningSpec(const certificates::v1::CertificateSigningRequestSpec& spec, const FieldPath& at) {
  if (const auto request = net::ParseSigningRequest(spec.request()); !request.ok())
    at("request").Invalid(request.error().message);
  if (spec.usages().empty()) at("usages").Required();
  SeenNames usages;
  ForEachAt(spec.usages(), at, "usages", [&](const std::string& usage, const FieldPath& here) {
    // clang-format off
    here.OneOf(usage, {"any", "cert sign", "client auth", "code signing", "content commitment", "crl sign",
                       "data encipherment", "decipher only", "digital signature", "email protection", "encipher only",
                       "ipsec end system", "ipsec tunnel", "ipsec user", "key agreement", "key encipherment",
                       "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime", "server auth", "signing",
                       "timestamping"});
    // clang-format on
    usages.Unique(usage, here);
  });
  ValidateSignerName(spec.signer_name(), at("signerName"));
  if (spec.has_expiration_seconds()) at("expirationSeconds").AtLeast(spec.expiration_seconds(), 600);
}

int64_t CountConditions(const SigningStatus& status, std::string_view type) {
  return std::ranges::count(status.conditions(), type, &SigningCondition::type);
}

void ValidateSigningConditions(const SigningStatus& status, const SigningStatus& old, bool approves,
                               const FieldPath& parent) {
  SeenNames types;
  ForEachAt(status.conditions(), parent, "conditions", [&](const SigningCondition& condition, const FieldPath& at) {
    const std::string& type = condition.type();
    at("type").Present(type);
    types.Unique(type, at("type"));
    if (!at("status").Present(condition.status())) return;
    if (type == "Approved" || type == "Denied" || type == "Failed") {
      at("status").OneOf(condition.status(), {"True"});
    } else {
      at("status").OneOf(condition.status(), {"False", "True", "Unknown"});
    }
  });
  const FieldPath at = parent("conditions");
  if (types.Has("Approved") && types.Has("Denied"))
    at.Invalid("Denied", "Approved and Denied conditions are mutually exclusive");
  for (const std::string_view type : {"Approved", "Denied", "Failed"}) {
    const int64_t added = CountConditions(status, type) - CountConditions(old, type);
    if (added < 0) at.Forbidden(fmt::format("updates may not remove a condition of type {:?}", type));
    if (added > 0 && !approves && type != "Failed")
      at.Forbidden(fmt::format("updates may not add a condition of type {:?}", type));
  }
}

void ValidateIssuedCertificate(const SigningStatus& status, const SigningStatus& old, const FieldPath& at) {
  if (status.certificate() == old.certificate()) return;
  if (!old.certificate().empty()) at.Forbidden("updates may not modify existing certificate content");
  if (status.certificate().empty()) return;
  if (const Result<> chain = net::CheckCertificateChain(status.certificate()); !chain.ok())
    at.Invalid("<certificate data>", chain.error().message);
}

void RecordRequester(const client::Identity& user, certificates::v1::CertificateSigningRequestSpec& spec) {
  spec.set_username(user.name);
  spec.set_uid(user.uid);
  spec.mutable_groups()->Assign(user.groups.begin(), user.groups.end());
  spec.clear_extra();
  for (const auto& [key, value] : user.extra) (*spec.mutable_extra())[key].add_items(value);
}

void PrepareSigningConditions(SigningStatus& status, const SigningStatus& old, bool approves, Time now) {
  for (SigningCondition& condition : *status.mutable_conditions()) {
    const SigningCondition* before = api::FindCondition(old.conditions(), condition.type());
    const bool decides = condition.type() == "Approved" || condition.type() == "Denied";
    if (before != nullptr && decides && !approves) condition = *before;
    if (!condition.has_last_update_time()) *condition.mutable_last_update_time() = api::Timestamp(now);
    if (condition.has_last_transition_time()) continue;
    const bool same = before != nullptr && before->status() == condition.status();
    *condition.mutable_last_transition_time() = same ? before->last_transition_time() : api::Timestamp(now);
  }
}

// The spec never changes. Only `approval` decides on a request, and only `status` sets the certificate.
class SigningRequestStrategy final : public Strategy {
 public:
  using Object = certificates::v1::CertificateSigningRequest;

  SubresourceTraits subresource_traits(std::string_view name) const override {
    return {.writes_status_too = name == "approval"};
  }

  Result<> Prepare(Change& change) const override {
    auto& request = static_cast<Object&>(*change.object);
    const auto* old = static_cast<const Object*>(change.old);
    if (old == nullptr) {
      RecordRequester(change.call.user, *request.mutable_spec());
      return {};
    }
    *request.mutable_spec() = old->spec();
    if (Approves(change)) request.mutable_status()->set_certificate(old->status().certificate());
    PrepareSigningConditions(*request.mutable_status(), old->status(), Approves(change), change.registry.clock().Now());
    return {};
  }

  std::vector<Cause> Validate(const Change& change) const override {
    std::vector<Cause> causes;
    const FieldPath root(causes);
    const auto& request = static_cast<const Object&>(*change.object);
    ValidateMetadata(change, api::CheckPathSegment, root);
    if (const auto* old = static_cast<const Object*>(change.old)) {
      ValidateNamePrefix(change, api::CheckPathSegment, root);
      ValidateSigningConditions(request.status(), old->status(), Approves(change), root("status"));
      ValidateIssuedCertificate(request.status(), old->status(), root("status.certificate"));
    } else {
      ValidateSigningSpec(request.spec(), root("spec"));
    }
    return causes;
  }

 private:
  static bool Approves(const Change& change) { return change.call.request.subresource == "approval"; }
};

}  // namespace

StrategyPtr SigningRequestStrategies(const api::Resource& resource) {
  return StrategyAmong<SigningRequestStrategy>(resource);
}

}  // namespace skiff::apiserver
