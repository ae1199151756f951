#include "lessons/webhook.h"

#include "base/log.h"
#include "base/text.h"
#include "client/typed.h"
#include "net/tls/certificates.h"
#include "net/tls/context.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

namespace skiff::lessons {

using Registration = admissionregistration::v1::MutatingWebhookConfiguration;

constexpr char kLessonWebhookName[] = "webhook.lessons.skiff";

Result<std::unique_ptr<Webhook>> Webhook::Start(client::Client& client, const std::string& namespace_name,
                                                const api::ResourceId& resource, const api::Json& json_patch,
                                                int64_t times) {
  const net::KeyPair authority = SKIFF_TRY(net::CreateAuthority("skiff lesson"));
  net::HttpServerOptions options;
  const net::KeyPair identity = SKIFF_TRY(net::IssueServerCertificate(authority, {options.address}));
  auto webhook = std::make_unique<Webhook>(client, namespace_name, api::JsonText(json_patch), times);
  options.tls = SKIFF_TRY(net::TlsContext::ForServer(identity.certificate, identity.key));
  options.handle = [self = webhook.get()](net::Exchange& exchange) { self->Review(exchange); };
  options.refuse = [](const Error& error) { return net::HttpResponse{error.HttpStatus(), {}, error.message}; };
  webhook->server_ = SKIFF_TRY(net::HttpServer::Start(std::move(options), {&webhook->loop_}));
  SKIFF_TRY(webhook->Register(resource, authority.certificate));
  return webhook;
}

Result<> Webhook::Unregister(client::Client& client, const std::string& namespace_name) {
  const Result<> deleted = client::Typed<Registration>(client, "").Delete(namespace_name);
  return deleted.Is(Reason::kNotFound) ? Result<>() : deleted;
}

Result<std::vector<std::string>> Webhook::RegisteredNamespaces(client::Client& client) {
  const std::vector<Registration> registrations = SKIFF_TRY(client::Typed<Registration>(client, "").List());
  std::vector<std::string> names;
  for (const Registration& each : registrations) {
    if (each.webhooks_size() == 1 && each.webhooks(0).name() == kLessonWebhookName)
      names.push_back(each.metadata().name());
  }
  return names;
}

Webhook::Webhook(client::Client& client, std::string namespace_name, std::string patch, int64_t times)
    : client_(client), namespace_name_(std::move(namespace_name)), patch_(std::move(patch)), remaining_(times) {}

Webhook::~Webhook() {
  if (registration_uid_.empty()) return;
  client::Request request = client::Typed<Registration>(client_, "").About(client::Verb::kDelete, namespace_name_);
  request.delete_options.mutable_preconditions()->set_uid(registration_uid_);
  const Result<client::Response> removed = client_.Do(std::move(request));
  if (removed.ok() || removed.Is(Reason::kNotFound) || removed.Is(Reason::kConflict)) return;
  log::Warning("the webhook {} is still registered: {}", namespace_name_, removed.error().message);
}

void Webhook::Review(net::Exchange& exchange) {
  const api::Json review = api::ParseJson(exchange.request().body).value_or(nullptr);
  api::JsonObject response{{"uid", api::TextAt(review, "request.uid")}, {"allowed", true}};
  if (remaining_-- > 0) {
    response["patchType"] = "JSONPatch";
    response["patch"] = EncodeBase64(patch_);
  }
  const api::JsonObject reply{
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
  exchange.Respond({200, {{"Content-Type", "application/json"}}, api::JsonText(reply)});
}

Result<> Webhook::Register(const api::ResourceId& resource, const std::string& authority) {
  Registration registration;
  registration.mutable_metadata()->set_name(namespace_name_);
  admissionregistration::v1::MutatingWebhook& hook = *registration.add_webhooks();
  hook.set_name(kLessonWebhookName);
  hook.mutable_client_config()->set_url(fmt::format("https://127.0.0.1:{}/", server_->port()));
  hook.mutable_client_config()->set_ca_bundle(authority);
  (*hook.mutable_namespace_selector()->mutable_match_labels())["kubernetes.io/metadata.name"] = namespace_name_;
  hook.set_failure_policy("Ignore");  // So a registration that outlives this process blocks nothing.
  hook.set_side_effects("None");
  hook.add_admission_review_versions("v1");
  admissionregistration::v1::RuleWithOperations& rule = *hook.add_rules();
  rule.add_operations("CREATE");
  rule.mutable_rule()->add_api_groups(resource.group);
  rule.mutable_rule()->add_api_versions(resource.version);
  rule.mutable_rule()->add_resources(resource.name);
  registration_uid_ = SKIFF_TRY(client::Typed<Registration>(client_, "").Create(registration)).metadata().uid();
  return {};
}

}  // namespace skiff::lessons
