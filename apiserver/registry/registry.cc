#include "apiserver/registry/registry.h"

#include "api/codec.h"
#include "api/selector/selector.h"
#include "api/status.h"
#include "apiserver/registry/keys.h"
#include "apiserver/verbs/body.h"
#include "apiserver/verbs/delete.h"
#include "apiserver/verbs/pod_log.h"
#include "apiserver/verbs/reads.h"
#include "apiserver/verbs/scale.h"
#include "apiserver/verbs/watch.h"
#include "apiserver/verbs/writes.h"

namespace skiff::apiserver {
namespace {

Error NoSuchResource() { return Fail(Reason::kNotFound, "the server could not find the requested resource"); }

bool IsAboutOneObject(const client::Request& request) {
  using client::Verb;
  return !request.subresource.empty() || request.verb == Verb::kGet || request.verb == Verb::kUpdate ||
         request.verb == Verb::kPatch || request.verb == Verb::kDelete;
}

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

// A creation checks what it depends on as it commits, and a read at version 0 accepts any age.
bool NeedsLatestState(const client::Request& request) {
  return request.list.resource_version != "0" && (request.verb != client::Verb::kCreate || IsAboutOneObject(request));
}

Error InjectedFailure(Faults::Effect effect, const client::Request& request) {
  if (effect == Faults::Effect::kConflict) return api::Conflict(request.resource, request.name, "injected fault");
  if (effect == Faults::Effect::kLostReply) return Fail(Reason::kTimeout, "injected fault: the reply was lost");
  return Fail(Reason::kInternalError, "injected fault");
}

// Applies the fault that the call draws, if any: an error, or whether to lose the reply once the work is done.
Result<bool> Strike(Faults& faults, const Call& call) {
  const std::optional<Faults::Strike> strike = faults.Take(call);
  if (!strike) return false;
  if (strike->effect == Faults::Effect::kLostReply) return true;
  if (strike->effect != Faults::Effect::kDelay) return InjectedFailure(strike->effect, call.request);
  SleepUntil(After(strike->delay));
  return false;
}

}  // namespace

Registry::Registry(storage::Store& store, const Clock& clock, Random& random, Options options)
    : store_(store), clock_(clock), random_(random), options_(options) {}

void Registry::AddAdmission(std::shared_ptr<Admission> admission) { admissions_.push_back(std::move(admission)); }

void Registry::AddHandler(std::string route, Handler handler) { handlers_[std::move(route)] = std::move(handler); }

void Registry::SetAuthorizer(std::shared_ptr<Authorizer> authorizer) { authorizer_ = std::move(authorizer); }

Result<client::Response> Registry::Serve(Call& call) {
  const auto began = std::chrono::steady_clock::now();
  const client::Verb verb = call.request.verb;
  Result<client::Response> response = PerformDespiteFaults(call);
  counts_.Record(verb, response.ok() ? response->code : response.error().HttpStatus(),
                 std::chrono::steady_clock::now() - began);
  if (response.ok()) response->warnings = call.warnings;
  return response;
}

Result<client::Response> Registry::PerformDespiteFaults(Call& call) {
  SKIFF_TRY(Authorize(call));
  const bool lose_reply = SKIFF_TRY(Strike(faults_, call));
  Result<client::Response> response = Perform(call);
  if (lose_reply) return InjectedFailure(Faults::Effect::kLostReply, call.request);
  return response;
}

Result<std::unique_ptr<client::Watch>> Registry::ServeWatch(Call& call) {
  call.request.verb = client::Verb::kWatch;
  SKIFF_TRY(Authorize(call));
  if (SKIFF_TRY(Strike(faults_, call))) return InjectedFailure(Faults::Effect::kLostReply, call.request);
  KindPtr kind;
  if (call.request.resource == client::kEverything) {
    SKIFF_TRY(store_.CatchUp());
  } else {
    kind = SKIFF_TRY(Resolve(call));
  }
  std::unique_ptr<client::Watch> watch = SKIFF_TRY(OpenWatch(*this, call.request, std::move(kind)));
  counts_.Record(client::Verb::kWatch, 200, {});
  return faults_.Expose(call, std::move(watch));
}

Result<std::unique_ptr<client::LogStream>> Registry::ServeLog(Call& call, const client::LogOptions& options) {
  call.request.verb = client::Verb::kGet;
  call.request.resource = {"", "v1", "pods"};
  call.request.subresource = "log";
  SKIFF_TRY(Authorize(call));
  SKIFF_TRY(Resolve(call));
  return OpenPodLog(*this, call.request.namespace_name, call.request.name, options);
}

Result<> Registry::TakeOnIdentity(Call& call) const {
  client::Identity& wanted = call.request.impersonate;
  if (wanted.name.empty() && wanted.groups.empty() && wanted.uid.empty() && wanted.extra.empty()) return {};
  if (wanted.name.empty()) return Fail(Reason::kBadRequest, "to impersonate groups or details, name a user too");
  call.user = authorizer_ ? SKIFF_TRY(authorizer_->Impersonate(call.user, wanted)) : wanted;
  wanted = {};
  return {};
}

Result<> Registry::Authorize(Call& call) {
  SKIFF_TRY(TakeOnIdentity(call));
  // Otherwise a role in one namespace could be made to cover a cluster-wide object.
  if (!call.request.namespace_name.empty()) {
    const KindPtr kind = catalog_.Find(call.request.resource);
    if ((kind && !kind->resource.namespaced) || call.request.resource == client::kEverything) {
      call.request.namespace_name.clear();
    }
  }
  return Permits(call, call.request.verb);
}

Result<> Registry::Authorize(Call& call, std::string_view verb, std::string_view path) {
  SKIFF_TRY(TakeOnIdentity(call));
  if (!authorizer_) return {};
  return authorizer_->Authorize(call.user, {.verb = verb, .path = path});
}

Result<> Registry::Permits(const Call& call, client::Verb verb) const {
  if (!authorizer_) return {};
  const client::Request& request = call.request;
  Intent intent{client::VerbName(verb), request.resource.group, request.resource.name, request.subresource,
                request.namespace_name};
  std::string name = IsAboutOneObject(request) ? request.name : "";
  // A list or watch of one name counts as being about that name.
  if ((verb == client::Verb::kList || verb == client::Verb::kWatch) && !request.list.field_selector.empty()) {
    if (const KindPtr kind = catalog_.Find(request.resource)) {
      const auto selector = api::FieldSelector::Parse(kind->resource, request.list.field_selector);
      if (selector.ok()) name = selector->ExactName();
    }
  }
  intent.name = name;
  if (intent.group.empty() && intent.resource == "namespaces") intent.namespace_name = name;
  return authorizer_->Authorize(call.user, intent);
}

Result<KindPtr> Registry::Resolve(Call& call) {
  client::Request& request = call.request;
  KindPtr kind = NeedsLatestState(request) ? nullptr : catalog_.Find(request.resource);
  if (!kind) {
    SKIFF_TRY(store_.CatchUp());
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
  const KindPtr kind = SKIFF_TRY(Resolve(call));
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

Result<std::string> Registry::DecodeBody(Call& call, const api::Type& type) const { return ReadBody(call, type); }

Bytes Registry::Read(const api::Resource& resource, std::string_view namespace_name, std::string_view name) const {
  return ObjectIn(store_.Get(KeyOf(resource, namespace_name, name)));
}

std::vector<Bytes> Registry::ReadAll(const api::Resource& resource, std::string_view namespace_name) const {
  const storage::Page page = store_.List({.prefix = KeyPrefix(resource, namespace_name)}).value();
  std::vector<Bytes> objects;
  objects.reserve(page.records.size());
  for (const storage::RecordPtr& record : page.records) objects.push_back(ObjectIn(record));
  return objects;
}

}  // namespace skiff::apiserver
