#include "explore/run/injector.h"

#include <algorithm>

#include "api/object.h"
#include "explore/analysis/masks.h"

namespace skiff::explore {
namespace {

using client::Verb;

bool MayStore(const client::Request& request, const apiserver::Kind& kind) {
  return request.verb != Verb::kGet && request.verb != Verb::kList && !request.dry_run &&
         !kind.resource.stored_as.empty();
}

// A creation has its name in the answer, if anywhere.
ObjectKey KeyOfWrite(const client::Request& request, const apiserver::Kind& kind, const Bytes& answer) {
  const bool named_in_answer = request.name.empty() && answer;
  return {kind.resource.stored_as, kind.resource.namespaced ? request.namespace_name : "",
          named_in_answer ? std::string(api::MetaView(*answer).name()) : request.name};
}

// The deletion of a collection, and an eviction, are stored as plain deletions.
bool CouldMake(const client::Request& request, const Moment& moment) {
  if (client::VerbName(request.verb) == moment.verb) return request.subresource == moment.subresource;
  return moment.verb == "delete" &&
         (request.verb == Verb::kDeleteCollection || (request.verb == Verb::kCreate && !request.subresource.empty()));
}

}  // namespace

Result<client::Response> Injector::Serve(apiserver::Call& call, const Perform& perform) {
  if (call.user.name != kControllerUser) return perform(call);
  if (wants_crash()) return AwaitCrash();
  const apiserver::KindPtr kind = registry_.catalog().Find(call.request.resource);
  const bool left_alone = !kind || IsBookkeeping(kind->resource.stored_as);
  Result<client::Response> response = left_alone                      ? perform(call)
                                      : MayStore(call.request, *kind) ? Write(call, *kind, perform)
                                                                      : Read(call, perform);
  if (narrate_ && !response.Is(Reason::kServiceUnavailable)) {
    client::Request named = call.request;
    if (kind && named.verb == Verb::kCreate && response.ok())
      named.name = KeyOfWrite(named, *kind, response->object).name;
    Narrate(named, std::to_string(response.ok() ? response->code : response.error().HttpStatus()));
  }
  return response;
}

Result<std::unique_ptr<client::Watch>> Injector::ServeWatch(apiserver::Call& call, const Open& open) {
  if (call.user.name != kControllerUser) return open(call);
  if (wants_crash()) return AwaitCrash();
  Result<std::unique_ptr<client::Watch>> watch = watches_.Open(call, open);
  Narrate(call.request, std::to_string(watch.ok() ? 200 : watch.error().HttpStatus()));
  return watch;
}

Result<client::Response> Injector::Read(apiserver::Call& call, const Perform& perform) {
  call.polls = IsPolling(call.request);
  watches_.Rewind(call.request);
  return perform(call);
}

// A controller that polls on a short timer would otherwise never be quiet.
bool Injector::IsPolling(const client::Request& read) {
  constexpr int kReadsOfOnePass = 2;
  const size_t changes = recorder_.progress().changes;
  const std::lock_guard lock(mutex_);
  if (std::exchange(changes_at_last_read_, changes) != changes) reads_.clear();
  return ++reads_[fmt::format("{} {} {} {} {} {}", read.resource.Qualified(), read.namespace_name, read.name,
                              read.subresource, read.list.label_selector, read.list.field_selector)] > kReadsOfOnePass;
}

Result<client::Response> Injector::Write(apiserver::Call& call, const apiserver::Kind& kind, const Perform& perform) {
  using Effect = apiserver::Faults::Effect;
  const auto planned = [&](Fault fault) { return plan_ != nullptr && plan_->fault == fault && !struck_; };
  if (planned(Fault::kRefusal) && WouldStoreMoment(call, kind) && Strike()) {
    return apiserver::InjectedFailure({plan_->status == 409 ? Effect::kConflict : Effect::kError}, call.request);
  }

  const int64_t before = registry_.store().revision();
  Result<client::Response> response = perform(call);
  const ObjectKey key = KeyOfWrite(call.request, kind, response.ok() ? response->object : nullptr);
  recorder_.NoteAttempt(key, response.ok() && response->revision > before);
  if (!response.ok() || !(planned(Fault::kCrash) || planned(Fault::kLostReply))) return response;

  const Recorder::Progress progress = recorder_.progress();
  const bool made_moment = progress.moment > before && key.resource == progress.object_of_moment.resource &&
                           (key == progress.object_of_moment || call.request.verb == Verb::kDeleteCollection);
  if (!made_moment) return response;
  if (plan_->fault == Fault::kLostReply)
    return Strike() ? apiserver::InjectedFailure({Effect::kLostReply}, call.request) : response;
  Narrate(call.request, "stored");
  if (Strike()) crash_ = Crash::kWanted;
  return AwaitCrash();
}

// Moments count only the writes that are stored, so a dry run must tell whether this one would be.
bool Injector::WouldStoreMoment(const apiserver::Call& call, const apiserver::Kind& kind) {
  const Moment& moment = plan_->moment;
  if (kind.resource.stored_as != moment.object.resource || !CouldMake(call.request, moment)) return false;
  apiserver::Call rehearsal = call;
  rehearsal.request.dry_run = true;
  const Result<client::Response> rehearsed = registry_.Perform(rehearsal);
  if (!rehearsed.ok()) return false;

  if (call.request.verb == Verb::kUpdate || call.request.verb == Verb::kPatch) {
    const client::Request& request = call.request;
    apiserver::Call get{call.user,
                        {Verb::kGet, request.resource, request.namespace_name, request.name, request.subresource}};
    const Result<client::Response> stored = registry_.Perform(get);
    if (stored.ok() &&
        api::WithResourceVersion(*stored->object, 0) == api::WithResourceVersion(*rehearsed->object, 0)) {
      return false;
    }
  }
  const auto would_be_moment = [&](const Bytes& object) {
    Change change{Author::kController, moment.verb, moment.subresource, KeyOfWrite(call.request, kind, object)};
    if (call.request.name.empty()) change.after = {rehearsed->type, object};
    return recorder_.WouldBeMoment(change);
  };
  return rehearsed->object ? would_be_moment(rehearsed->object)
                           : std::ranges::any_of(rehearsed->items, would_be_moment);
}

// False if another request has come first.
bool Injector::Strike() {
  if (struck_.exchange(true)) return false;
  if (narrate_) narrate_("fault", plan_->Text());
  return true;
}

Error Injector::AwaitCrash() const {
  while (wants_crash()) SleepUntil(After(std::chrono::milliseconds(2)));
  return Fail(Reason::kServiceUnavailable, "the controller was killed");
}

void Injector::Narrate(const client::Request& request, std::string_view outcome) const {
  if (!narrate_) return;
  const ObjectKey key{request.resource.Qualified(), request.namespace_name, request.name};
  narrate_("request", fmt::format("{} {}{}{}: {}", client::VerbName(request.verb), key.Text(),
                                  request.subresource.empty() ? "" : " ", request.subresource, outcome));
}

}  // namespace skiff::explore
