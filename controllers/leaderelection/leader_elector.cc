#include "controllers/leaderelection/leader_elector.h"

#include <utility>
#include <vector>

#include "client/typed.h"

namespace skiff::controllers {
namespace {

class FencedClient final : public client::Client {
 public:
  FencedClient(Client& client, const LeaderElector& elector) : client_(client), elector_(elector) {}

  Result<client::Response> Do(client::Request request) override {
    if (request.verb != client::Verb::kGet && request.verb != client::Verb::kList && !elector_.IsLeader()) {
      return Fail(Reason::kServiceUnavailable, "this controller manager does not hold the Lease {}", kLeaseName);
    }
    return client_.Do(std::move(request));
  }
  Result<std::unique_ptr<client::Watch>> OpenWatch(client::Request request) override {
    return client_.OpenWatch(std::move(request));
  }
  Result<std::vector<api::Resource>> Discover() override { return client_.Discover(); }
  Result<std::unique_ptr<client::LogStream>> OpenLog(const std::string& namespace_name, const std::string& pod,
                                                     const client::LogOptions& options) override {
    return client_.OpenLog(namespace_name, pod, options);
  }

 private:
  Client& client_;
  const LeaderElector& elector_;
};

client::Typed<coordination::v1::Lease> LeasesOn(client::Client& client) {
  return {client, std::string(kLeaseNamespace)};
}

meta::v1::MicroTime MicroTimeNow() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  const int64_t micros = std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count();
  meta::v1::MicroTime time;
  time.set_seconds(micros / 1'000'000);
  time.set_nanos(static_cast<int32_t>(micros % 1'000'000 * 1000));
  return time;
}

}  // namespace

LeaderElector::LeaderElector(client::Client& client, std::string identity, SteadyClock now)
    : client_(client),
      identity_(std::move(identity)),
      now_(std::move(now)),
      fenced_(std::make_unique<FencedClient>(client, *this)) {}

LeaderElector::~LeaderElector() = default;

Result<> LeaderElector::TryAcquireOrRenew() {
  const Result<coordination::v1::Lease> found = LeasesOn(client_).Get(std::string(kLeaseName));
  if (!found.ok() && !found.Is(Reason::kNotFound)) return found.error();
  const coordination::v1::Lease lease = found.value_or({});
  const std::string& holder = lease.spec().holder_identity();
  if (holder != identity_) acts_until_ = Deadline::min();

  if (std::exchange(seen_version_, lease.metadata().resource_version()) != lease.metadata().resource_version()) {
    seen_since_ = now_();
  }
  const bool lapsed = now_() >= seen_since_ + std::chrono::seconds(lease.spec().lease_duration_seconds());
  return holder.empty() || holder == identity_ || lapsed ? Claim(lease) : Result<>();
}

Result<> LeaderElector::Claim(coordination::v1::Lease lease) {
  const bool exists = !lease.metadata().resource_version().empty();
  lease.mutable_metadata()->set_name(std::string(kLeaseName));
  coordination::v1::LeaseSpec& spec = *lease.mutable_spec();
  *spec.mutable_renew_time() = MicroTimeNow();
  spec.set_lease_duration_seconds(kLeaseDuration.count());
  if (spec.holder_identity() != identity_) {
    spec.set_holder_identity(identity_);
    *spec.mutable_acquire_time() = spec.renew_time();
    spec.set_lease_transitions(exists ? static_cast<int32_t>((int64_t{spec.lease_transitions()} + 1) % INT32_MAX) : 0);
  }

  const Deadline sent = now_();  // No rival can have seen this write any earlier.
  const auto written = exists ? LeasesOn(client_).Update(lease) : LeasesOn(client_).Create(lease);
  if (written.Is(Reason::kConflict) || written.Is(Reason::kAlreadyExists)) return {};
  SKIFF_TRY(written);
  acts_until_ = sent + kRenewDeadline;
  return {};
}

Result<> LeaderElector::Release() {
  if (acts_until_.exchange(Deadline::min()) <= now_()) return {};
  coordination::v1::Lease lease = SKIFF_TRY(LeasesOn(client_).Get(std::string(kLeaseName)));
  if (lease.spec().holder_identity() != identity_) return {};
  lease.mutable_spec()->clear_holder_identity();
  SKIFF_TRY(LeasesOn(client_).Update(lease));
  return {};
}

}  // namespace skiff::controllers
