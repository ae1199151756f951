#include "apiserver/registry/registry.h"

#include <tuple>

#include "api/selector/selector.h"
#include "apiserver/observe/activity.h"
#include "apiserver/observe/request_log.h"
#include "apiserver/registry/decode.h"
#include "apiserver/registry/keys.h"
#include "apiserver/request/identities.h"

namespace skiff::apiserver {
namespace {

bool DependsOnRoles(const Call& call) { return !IsAdministrator(call.user) || !call.request.impersonate.name.empty(); }

}  // namespace

bool IsAboutOneObject(const client::Request& request) {
  using client::Verb;
  return !request.subresource.empty() || request.verb == Verb::kGet || request.verb == Verb::kUpdate ||
         request.verb == Verb::kPatch || request.verb == Verb::kDelete;
}

Registry::Registry(storage::Store& store, const Clock& clock, Random& random, Options options)
    : store_(store),
      clock_(clock),
      random_(random),
      options_(options),
      activity_(std::make_shared<Activity>()),
      request_log_(std::make_shared<RequestLog>(clock)) {}

void Registry::AddAdmission(AdmissionPluginPtr plugin) { admissions_.push_back(std::move(plugin)); }

void Registry::AddHandler(std::string route, Handler handler) { handlers_[std::move(route)] = std::move(handler); }

void Registry::SetAuthorizer(std::shared_ptr<Authorizer> authorizer) { authorizer_ = std::move(authorizer); }

Result<> Registry::TakeOnIdentity(Call& call) const {
  client::Identity& wanted = call.request.impersonate;
  if (wanted.name.empty() && wanted.groups.empty() && wanted.uid.empty() && wanted.extra.empty()) return {};
  if (wanted.name.empty()) return Fail(Reason::kBadRequest, "to impersonate groups or details, name a user too");
  call.user = authorizer_ ? SKIFF_TRY(authorizer_->Impersonate(call.user, wanted)) : wanted;
  wanted = {};
  return {};
}

Result<> Registry::CatchUp(Call& call) {
  if (!call.caught_up) SKIFF_TRY(store_.CatchUp());
  call.caught_up = true;
  return {};
}

Result<> Registry::Authorize(Call& call) {
  if (DependsOnRoles(call)) SKIFF_TRY(CatchUp(call));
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
  if (DependsOnRoles(call)) SKIFF_TRY(CatchUp(call));
  SKIFF_TRY(TakeOnIdentity(call));
  const Activity::Task task = activity_->Begin(call);
  if (!authorizer_) return {};
  return authorizer_->Authorize(call.user, {.verb = verb, .path = path});
}

void Registry::Log(Call& call, int code) {
  if (std::exchange(call.logged, true)) return;
  // A request that could not be read has not been authorized. If it may not impersonate, it is its sender's.
  std::ignore = TakeOnIdentity(call);
  const Activity::Task task = activity_->Begin(call);
  request_log_->Record(call, call.request.name, code);
}

Result<> Registry::Permits(const Call& call, client::Verb verb) const {
  if (!authorizer_) return {};
  const client::Request& request = call.request;
  AuthorizerAttributes attributes{client::VerbName(verb), request.resource.group, request.resource.name,
                                  request.subresource, request.namespace_name};
  std::string name = IsAboutOneObject(request) ? request.name : "";
  // A list or watch of one name counts as being about that name.
  if ((verb == client::Verb::kList || verb == client::Verb::kWatch) && !request.list.field_selector.empty()) {
    if (const KindPtr kind = catalog_.Find(request.resource)) {
      const auto selector = api::FieldSelector::Parse(kind->resource, request.list.field_selector);
      if (selector.ok()) name = selector->ExactName();
    }
  }
  attributes.name = name;
  if (request.namespace_name.empty() && !name.empty()) {
    const KindPtr kind = catalog_.Find(request.resource);
    if (kind && kind->traits().is_namespace) attributes.namespace_name = name;
  }
  return authorizer_->Authorize(call.user, attributes);
}

Result<std::string> Registry::DecodeBody(Call& call, const api::Type& type) const { return DecodeObject(call, type); }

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
