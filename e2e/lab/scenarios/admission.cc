#include "api/json.h"
#include "base/text.h"
#include "e2e/lab/scenario.h"
#include "net/http/server.h"
#include "net/tls/certificates.h"
#include "net/tls/context.h"

namespace skiff::lab {
namespace {

// A mutating webhook that pins the image of each new ReplicaSet, as a policy engine might.
void PinImage(net::Exchange& exchange) {
  const api::Json review = api::ParseJson(exchange.request().body).value_or(nullptr);
  api::JsonArray patch;
  for (const api::Json& container : api::ArrayAt(review, "request.object.spec.template.spec.containers")) {
    const std::string image(api::TextAt(container, "image"));
    if (image.ends_with("-pinned")) continue;
    patch.push_back(
        {{"op", "replace"}, {"path", "/spec/template/spec/containers/0/image"}, {"value", image + "-pinned"}});
  }
  const api::JsonObject response{{"uid", api::TextAt(review, "request.uid")},
                                 {"allowed", true},
                                 {"patchType", "JSONPatch"},
                                 {"patch", EncodeBase64(api::JsonText(patch))}};
  const api::JsonObject answer{
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
  exchange.Respond({200, {{"Content-Type", "application/json"}}, api::JsonText(answer)});
}

Verdict PlayAlteredByAdmission(Run& run) {
  const net::KeyPair authority = net::CreateAuthority("lab").value();
  const net::KeyPair serving = net::IssueServerCertificate(authority, {"127.0.0.1"}).value();
  net::HttpServerOptions options;
  options.tls = net::TlsContext::ForServer(serving.certificate, serving.key).value();
  options.handle = PinImage;
  options.refuse = [](const Error& error) { return net::HttpResponse{error.HttpStatus()}; };
  Loop loop;
  const auto webhook = net::HttpServer::Start(std::move(options), {&loop}).value();
  run.cluster()
      .Apply(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: pin}}
webhooks:
- name: pin.lab.skiff
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{url: "https://127.0.0.1:{}/", caBundle: "{}"}}
  rules: [{{apiGroups: [apps], apiVersions: [v1], resources: [replicasets], operations: [CREATE]}}])",
                         webhook->port(), EncodeBase64(authority.certificate)))
      .value();

  run.Release({"app:1", "app:2"});
  run.Tell("A webhook has added -pinned to the image of each ReplicaSet, so none has the Deployment's template.");
  std::ignore = run.RollBack();
  run.Finish();
  const size_t sets = run.cluster().replica_sets().List()->size();
  if (run.tally().runaway) return {false, fmt::format("hot loop, cut off at {} ReplicaSets", sets)};
  return {sets == 2 && run.Serving() == "3 × app:1-pinned", fmt::format("{} ReplicaSets; {}", sets, run.Serving())};
}

const Registered kAlteredByAdmission(
    {120, "admission", "ReplicaSet altered by admission",
     "A webhook pins the image of each new ReplicaSet. Good: there are two ReplicaSets, and the pinned app:1 runs.",
     PlayAlteredByAdmission});

}  // namespace
}  // namespace skiff::lab
