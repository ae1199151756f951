// From a request to its verb, through authorization and injected faults.

#include "api/object.h"
#include "apiserver/observe/activity.h"
#include "apiserver/observe/interceptor.h"
#include "apiserver/observe/request_log.h"
#include "apiserver/registry/decode.h"
#include "apiserver/registry/registry.h"
#include "apiserver/verbs/create.h"
#include "apiserver/verbs/delete.h"
#include "apiserver/verbs/delete_collection.h"
#include "apiserver/verbs/get.h"
#include "apiserver/verbs/list.h"
#include "apiserver/verbs/patch.h"
#include "apiserver/verbs/pod_log.h"
#include "apiserver/verbs/scale.h"
#include "apiserver/verbs/update.h"
#include "apiserver/verbs/watch.h"
#include "base/cancellation.h"

namespace skiff::apiserver {
namespace {

Error NoSuchResource() { return Fail(Reason::kNotFound, "the server could not find the requested resource"); }

Result<> CheckAddress(const api::Resource& resource, const client::Request& request) {
  for (const std::string& part : {request.namespace_name, request.name}) {
    if (part.find('/') != std::string::npos) return Fail(Reason::kBadRequest, "{:?} may not contain '/'", part);
  }
  const bool named = IsAboutOneObject(request);
  if (named && request.name.empty()) return Fail(Reason::kBadRequest, "the name must be given");
  const bool writes_many = request.verb == client::Verb::kCreate || request.verb == client::Verb::kDeleteCollection;
  if (resource.namespaced && request.namespace_name.empty() && (named || writes_many)) {
    return Fail(Reason::kBadRequest, "{} live in namespaces, so one must be given", resource.id.Qualified());
  }
  return {};
}

// Only a read at version 0 accepts any age.
bool NeedsLatestState(const client::Request& request) {
  using client::Verb;
  return request.list.resource_version != "0" ||
         (request.verb != Verb::kGet && request.verb != Verb::kList && request.verb != Verb::kWatch);
}

// The object that a call is about. A creation has its name in the body, if anywhere.
std::string NameOfSubject(const Catalog& catalog, const Call& call) {
  if (call.request.verb != client::Verb::kCreate || !call.request.name.empty()) return call.request.name;
  const KindPtr kind = catalog.Find(call.request.resource);
  if (!kind) return "";
  Call scratch = call;
  const Result<std::string> object = DecodeObject(scratch, kind->resource.type, kind->strategy.get());
  return object.ok() ? std::string(api::MetaView(*object).name()) : "";
}

// Applies the fault that the call draws, if any: an error, or whether to lose the reply once the work is done.
Result<bool> InjectFault(Registry& registry, Call& call) {
  if (!registry.faults().any()) return false;
  std::string name = NameOfSubject(registry.catalog(), call);
  const std::optional<Faults::Injection> injection = registry.faults().TakeFor(call, name);
  if (!injection) return false;
  if (injection->effect == Faults::Effect::kLostReply) return true;
  if (injection->effect == Faults::Effect::kDelay) {
    if (SleepUnlessCancelled(After(injection->delay))) return false;
    return Fail(Reason::kServiceUnavailable, "the request was cancelled during an injected delay");
  }
  call.request.name = std::move(name);
  return InjectedFailure(*injection, call.request);
}

template <typename T>
int StatusOfOpening(const Result<T>& stream) {
  return stream.ok() ? 200 : stream.error().HttpStatus();
}

}  // namespace

Result<client::Response> Registry::Serve(Call& call) {
  const auto began = std::chrono::steady_clock::now();
  const client::Verb verb = call.request.verb;
  const Result<> authorized = Authorize(call);
  Activity::Task task = activity_->Begin(call);
  Result<client::Response> response = authorized.ok() ? PerformDespiteFaults(call) : authorized.error();
  const int code = response.ok() ? response->code : response.error().HttpStatus();
  counts_.Record(verb, code, std::chrono::steady_clock::now() - began);

  call.request.verb = verb;
  const bool generated =
      verb == client::Verb::kCreate && call.request.name.empty() && response.ok() && response->object;
  request_log_->Record(call, generated ? api::MetaView(*response->object).name() : call.request.name, code);
  call.logged = true;
  if (call.polls) task.Withdraw();
  if (response.ok()) response->warnings = call.warnings;
  return response;
}

Result<client::Response> Registry::PerformDespiteFaults(Call& call) {
  const bool lose_reply = SKIFF_TRY(InjectFault(*this, call));
  Interceptor* const interceptor = interceptor_;
  Result<client::Response> response = interceptor != nullptr
                                          ? interceptor->Serve(call, [this](Call& passed) { return Perform(passed); })
                                          : Perform(call);
  if (lose_reply) return InjectedFailure({Faults::Effect::kLostReply}, call.request);
  return response;
}

Result<std::unique_ptr<client::Watch>> Registry::ServeWatch(Call& call) {
  call.request.verb = client::Verb::kWatch;
  const Result<> authorized = Authorize(call);
  const Activity::Task task = activity_->Begin(call);
  Result<std::unique_ptr<client::Watch>> watch = authorized.ok() ? WatchDespiteFaults(call) : authorized.error();
  Log(call, StatusOfOpening(watch));
  return watch;
}

Result<std::unique_ptr<client::Watch>> Registry::WatchDespiteFaults(Call& call) {
  if (SKIFF_TRY(InjectFault(*this, call))) return InjectedFailure({Faults::Effect::kLostReply}, call.request);
  Interceptor* const interceptor = interceptor_;
  std::unique_ptr<client::Watch> watch =
      SKIFF_TRY(interceptor != nullptr ? interceptor->ServeWatch(call, [this](Call& passed) { return Watch(passed); })
                                       : Watch(call));
  counts_.Record(client::Verb::kWatch, 200, {});
  return activity_->Follow(call, faults_.Expose(call, std::move(watch)));
}

Result<std::unique_ptr<client::Watch>> Registry::Watch(Call& call) {
  KindPtr kind;
  if (call.request.resource == client::kEverything) {
    SKIFF_TRY(CatchUp(call));
  } else {
    kind = SKIFF_TRY(Resolve(call));
  }
  return OpenWatch(*this, call.request, std::move(kind));
}

Result<std::unique_ptr<client::LogStream>> Registry::ServeLog(Call& call, const client::LogOptions& options) {
  call.request.verb = client::Verb::kGet;
  call.request.resource = {"", "v1", "pods"};
  call.request.subresource = "log";
  Result<std::unique_ptr<client::LogStream>> log = [&]() -> Result<std::unique_ptr<client::LogStream>> {
    SKIFF_TRY(Authorize(call));
    SKIFF_TRY(Resolve(call));
    return OpenPodLog(*this, call.request.namespace_name, call.request.name, options);
  }();
  Log(call, StatusOfOpening(log));
  return log;
}

Result<KindPtr> Registry::Resolve(Call& call) {
  client::Request& request = call.request;
  KindPtr kind = NeedsLatestState(request) ? nullptr : catalog_.Find(request.resource);
  if (!kind) {
    SKIFF_TRY(CatchUp(call));
    kind = catalog_.Find(request.resource);
  }
  if (!kind) return NoSuchResource();
  const api::Resource& resource = kind->resource;
  const api::Subresource* subresource = resource.FindSubresource(request.subresource);
  if (!request.subresource.empty() && subresource == nullptr) return NoSuchResource();
  if (!Contains(subresource != nullptr ? subresource->verbs : resource.verbs, client::VerbName(request.verb))) {
    return Fail(Reason::kMethodNotAllowed, "the server does not allow this method on the requested resource");
  }
  if (!resource.namespaced) request.namespace_name.clear();
  SKIFF_TRY(CheckAddress(resource, request));
  if (!kind->deprecation.empty()) call.Warn(kind->deprecation);
  return kind;
}

Result<client::Response> Registry::Perform(Call& call) {
  Result<KindPtr> resolved = Resolve(call);
  // The route "*" is for what the catalog lacks.
  if (resolved.Is(Reason::kNotFound) && handlers_.contains("*")) return handlers_.at("*")(call, Kind());
  const KindPtr kind = SKIFF_TRY(std::move(resolved));
  const client::Request& request = call.request;
  const std::string& subresource = request.subresource;

  if (!kind->strategy || (!subresource.empty() && subresource != "status")) {
    const std::string route = request.resource.Qualified() + (subresource.empty() ? "" : "/" + subresource);
    if (const auto found = handlers_.find(route); found != handlers_.end()) return found->second(call, *kind);
    if (subresource == "scale") return ServeScale(*this, call, *kind);
    return Fail(Reason::kNotImplemented, "{} cannot be served this way", route);
  }
  switch (request.verb) {
    case client::Verb::kGet:
      return GetObject(store_, request, *kind);
    case client::Verb::kList:
      return ListObjects(store_, request, *kind);
    case client::Verb::kCreate:
      return CreateObject(*this, call, *kind);
    case client::Verb::kUpdate:
      return UpdateObject(*this, call, *kind);
    case client::Verb::kPatch:
      return PatchObject(*this, call, *kind);
    case client::Verb::kDelete:
      return DeleteObject(*this, call, *kind);
    case client::Verb::kDeleteCollection:
      return DeleteCollection(*this, call, *kind);
    case client::Verb::kWatch:
      break;
  }
  return Fail(Reason::kBadRequest, "a watch is opened, not performed");
}

Result<client::Response> Registry::Edit(Call& call, const Kind& kind,
                                        const std::function<Result<>(api::Message&)>& edit) {
  return EditObject(*this, call, kind, edit);
}

}  // namespace skiff::apiserver
