#include "apiserver/flowcontrol/flow_control.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <thread>
#include <utility>

#include "apiserver/registry/registry.h"
#include "apiserver/request/identities.h"
#include "base/fiber_locals.h"

namespace skiff::apiserver {
namespace {

// No request of this size is heavy for its size alone, whatever its format.
constexpr size_t kSmallBytes = 8 << 10;
// A write parses and compares the whole object, however small its body is, so this counts both.
constexpr size_t kLargeWriteBytes = 32 << 10;

uint64_t HashedWith(uint64_t hash, uint64_t part) { return (std::rotl(hash, 23) ^ part) * 0x9e3779b97f4a7c15; }
uint64_t HashedWith(uint64_t hash, std::string_view part) {
  return HashedWith(hash, std::hash<std::string_view>()(part));
}

template <typename... Parts>
uint64_t HashOfParts(uint64_t hash, const Parts&... parts) {
  ((hash = HashedWith(hash, parts)), ...);
  return hash;
}

// Nothing preempts a fiber, so work shares a loop only with work of the same user that keeps it about as long.
enum class Lane { kLargeWrites, kPacedWrites, kReplies, kBrief, kSlow };

uint64_t OwnerOf(uint64_t user, Lane lane) { return HashOfParts(user, static_cast<uint64_t>(lane)); }

// Impersonation has not been authorized yet, and only an administrator is sure to be allowed it.
uint64_t HashOfSender(const Call& call) {
  const std::string& other = call.request.impersonate.name;
  return HashOfParts(0, !other.empty() && IsAdministrator(call.user) ? other : call.user.name);
}

// As those of `skiff controller-manager` call. They limit themselves.
bool IsFromController(const Call& call) {
  const std::optional<ServiceAccountName> account = ServiceAccountName::OfUser(call.request.impersonate.name);
  return account && account->namespace_name == "kube-system" && account->name.ends_with("-controller") &&
         IsAdministrator(call.user);
}

// A leader that cannot renew its lease steps down.
bool IsAdministratorsLease(const Call& call) {
  const client::Request& request = call.request;
  return request.resource.name == "leases" && request.resource.group == "coordination.k8s.io" &&
         request.verb != client::Verb::kList && request.verb != client::Verb::kWatch &&
         request.verb != client::Verb::kDeleteCollection && request.impersonate.name.empty() &&
         IsAdministrator(call.user);
}

RequestKind KindOfVerb(client::Verb verb) {
  if (verb == client::Verb::kWatch) return RequestKind::kLongRunning;
  return verb == client::Verb::kGet || verb == client::Verb::kList ? RequestKind::kReadOnly : RequestKind::kMutating;
}

}  // namespace

// One processor is left for ordinary requests.
FlowControl::FlowControl(Registry& registry, const InflightLimits& limits)
    : registry_(registry), limiter_(limits), pool_(std::clamp(std::thread::hardware_concurrency(), 2U, 8U) - 1) {}

Result<Ticket> FlowControl::Issue(RequestKind kind, Flow flow, uint64_t sort, bool exempt) {
  Ticket ticket;
  if (!exempt) ticket.seat_ = SKIFF_TRY(limiter_.Admit(kind, flow));
  ticket.control_ = this;
  ticket.kind_ = kind;
  ticket.user_ = flow.user;
  ticket.sort_ = sort;
  return ticket;
}

Result<Ticket> FlowControl::Admit(const Call& call, bool long_running) {
  const client::Request& request = call.request;
  const RequestKind kind = long_running ? RequestKind::kLongRunning : KindOfVerb(request.verb);
  const uint64_t user = HashOfSender(call);
  const uint64_t like = HashOfParts(user, static_cast<uint64_t>(request.verb), request.resource.group,
                                    request.resource.name, request.subresource);
  uint64_t sort = HashOfParts(like, static_cast<uint64_t>(request.format), std::bit_width(request.body.size()));
  if (!IsAboutOneObject(request) && request.verb != client::Verb::kCreate) {
    const client::ListOptions& list = request.list;
    sort = HashOfParts(sort, request.namespace_name, list.label_selector.empty(), list.field_selector.empty(),
                       list.limit == 0);
  }
  const size_t stored = kind == RequestKind::kMutating ? StoredBytes(request) : 0;
  const bool large = kind == RequestKind::kMutating && request.body.size() + stored > kLargeWriteBytes;
  const bool exempt = IsFromController(call) || (!large && IsAdministratorsLease(call));
  Ticket ticket = SKIFF_TRY(Issue(kind, {user, HashOfParts(like, call.agent)}, sort, exempt));
  ticket.large_ = large;
  if (large && request.verb != client::Verb::kDelete && !request.dry_run && !exempt)
    ticket.written_bytes_ = std::max(request.body.size(), stored);
  if (large) SKIFF_TRY(ticket.Hold(request.body.size()));
  return ticket;
}

Result<Ticket> FlowControl::Admit(const Call& call, RequestKind kind, std::string_view what) {
  const uint64_t user = HashOfSender(call);
  const uint64_t like = HashOfParts(user, what);
  return Issue(kind, {user, HashOfParts(like, call.agent)}, like, IsFromController(call));
}

size_t FlowControl::StoredBytes(const client::Request& request) const {
  const KindPtr kind = request.name.empty() ? nullptr : registry_.catalog().Find(request.resource);
  if (!kind || !kind->strategy) return 0;
  const Bytes stored = registry_.Read(kind->resource, request.namespace_name, request.name);
  return stored ? stored->size() : 0;
}

Result<client::Response> Ticket::Serve(Registry& registry, Call& call) {
  if (call.request.verb == client::Verb::kGet) return registry.Serve(call);  // A look-up costs less than measuring it.
  std::optional<client::Response> response;
  const Step serve = [&]() -> Result<> {
    Result<client::Response> served = registry.Serve(call);
    if (large_) std::exchange(call.request.body, {});  // Freeing it is a part of the cost.
    response = SKIFF_TRY(std::move(served));
    return {};
  };
  const bool paced = written_bytes_ >= WritePacer::kPacedBytes;
  if (kind_ == RequestKind::kMutating && !paced) control_->pacer_.NoteSmall(After({}));
  SKIFF_TRY(paced ? RunPaced(serve) : Run(serve));
  return *std::move(response);
}

Result<> Ticket::RunPaced(const Step& step) {
  WritePacer& pacer = control_->pacer_;
  Result<> outcome;
  const auto book = [&] { return pacer.Book(user_, written_bytes_, After({})); };
  control_->pool_.RunInTurn(OwnerOf(user_, Lane::kPacedWrites), book, [&] {
    pacer.BeginLarge();
    const absl::Cleanup end = [&] { pacer.EndLarge(); };
    outcome = step();
  });
  return outcome;
}

Result<> Ticket::Run(const Step& step) {
  if (!large_) return RunMeasured(sort_, step);
  Result<> outcome;
  control_->pool_.RunInTurn(OwnerOf(user_, Lane::kLargeWrites), [] { return Deadline(); }, [&] { outcome = step(); });
  return outcome;
}

Result<> Ticket::RunApart(const Step& step) {
  if (control_ == nullptr) return step();
  Result<> outcome;
  control_->pool_.Run(OwnerOf(user_, Lane::kReplies), [&] { outcome = step(); });
  return outcome;
}

Result<> Ticket::RunMeasured(uint64_t sort, const Step& step) {
  if (control_ == nullptr) return step();
  Result<> outcome;
  const auto measured = [&] { control_->costs_.Record(sort, CpuTimeOf([&] { outcome = step(); })); };
  const RecentCosts::Weight weight = control_->costs_.Of(sort);
  if (weight == RecentCosts::Weight::kLight) {
    measured();
  } else {
    control_->pool_.Run(OwnerOf(user_, weight == RecentCosts::Weight::kSlow ? Lane::kSlow : Lane::kBrief), measured);
  }
  return outcome;
}

Result<> Ticket::Send(const client::Response& response, const Step& send) {
  size_t total = 0;
  size_t largest = 0;
  size_t unshared = 0;  // What a conversion made for this request alone.
  const auto count = [&](const Bytes& object) {
    total += object->size();
    largest = std::max(largest, object->size());
    if (object.use_count() == 1) unshared += object->size();
  };
  if (response.object) count(response.object);
  std::ranges::for_each(response.items, count);
  if (total <= kSmallBytes) return send();
  if (!IsLarge(total)) return RunMeasured(HashOfParts(sort_, "reply"), send);
  // One object at a time is held in its encoded form. A write has happened, so it is too late to refuse it.
  if (kind_ == RequestKind::kReadOnly) SKIFF_TRY(Hold(unshared + largest + response.items.size() * sizeof(Bytes)));
  return RunApart(send);
}

Result<> Ticket::Send(std::span<const client::WatchEvent> events, const Step& send) {
  size_t total = 0;
  for (const client::WatchEvent& event : events) {
    const size_t size = event.object ? event.object->size() : 0;
    total += size;
    // A watcher that keeps up with ordinary objects stays where it is.
    if (IsLarge(size) || IsLarge(total / 4)) return RunApart(send);
  }
  return send();
}

}  // namespace skiff::apiserver
