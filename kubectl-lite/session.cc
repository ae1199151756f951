#include "kubectl-lite/session.h"

#include <ostream>

#include "api/object.h"
#include "base/rfc3339.h"
#include "base/text.h"

namespace skiff::lite {
namespace {

constexpr std::string_view kServerErrorPrefix = "Error from server";

}  // namespace

Error FromServer(Error error) {
  if (error.reason == Reason::kServiceUnavailable) return error;
  if (error.reason == Reason::kUnauthorized) error.message += "; are the kubeconfig's credentials this cluster's?";
  const std::string_view reason = ReasonName(error.reason);
  return Within(reason.empty() ? std::string(kServerErrorPrefix) : fmt::format("{} ({})", kServerErrorPrefix, reason),
                std::move(error));
}

Session::Session(const Environment& environment, Arguments arguments)
    : environment_(environment),
      arguments_(std::move(arguments)),
      client_(environment.client),
      controls_(environment.controls),
      namespace_name_(arguments_.Text("namespace")) {}

Result<> Session::Connect() {
  if (client_ == nullptr) {
    client::Kubeconfig config =
        SKIFF_TRY(client::LoadKubeconfig(arguments_.Text("kubeconfig"), arguments_.Text("context")));
    if (arguments_.Has("token")) {
      config.token = arguments_.Text("token");
      config.client_certificate_pem = config.client_key_pem = "";
    }
    if (arguments_.Has("as")) config.as_user = arguments_.Text("as");
    if (arguments_.Has("as-group")) config.as_groups = arguments_.All("as-group");
    connection_ = SKIFF_TRY(client::Connect(config, "kubectl-lite"));
    client_ = &connection_->client();
    controls_ = &connection_->controls();
    if (namespace_name_.empty()) namespace_name_ = config.namespace_name;
  }
  if (namespace_name_.empty()) namespace_name_ = "default";
  return {};
}

Result<client::Response> Session::Do(client::Request request) {
  if (request.verb != client::Verb::kGet && request.verb != client::Verb::kList && dry_run()) request.dry_run = true;
  client::Response response = SKIFF_TRY(FromServer(client_->Do(std::move(request))));
  for (const std::string& warning : response.warnings) Warn(warning);
  return response;
}

Result<std::vector<const api::Resource*>> Session::Discover() {
  std::vector<const api::Resource*> resources;
  for (api::Resource& resource : SKIFF_TRY(FromServer(client_->Discover()))) {
    resources.push_back(&discovered_.emplace_back(std::move(resource)));
  }
  return resources;
}

Time Session::Now() {
  const Result<v1::ControlState> state = controls_->State();
  const std::optional<Instant> now = state.ok() ? ParseRfc3339(state->clock().now()) : std::nullopt;
  if (!now) return std::chrono::system_clock::now();
  meta::v1::Time timestamp;
  timestamp.set_seconds(now->seconds);
  return api::TimeOf(timestamp);
}

void Session::Write(std::string_view text) {
  written_ |= !text.empty();
  environment_.out << text << std::flush;
}

void Session::WriteForeign(std::string_view text) {
  if (environment_.columns == 0) return Write(text);
  std::string safe;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\n\t"), text.size());
    safe += Printable(text.substr(0, end));
    safe += text.substr(end, 1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  Write(safe);
}

void Session::Separate(std::string_view separator) {
  if (written_) Write(separator);
}

void Session::Inform(std::string_view line) { environment_.err << Printable(line) + "\n" << std::flush; }

void Session::Warn(const std::string& warning) {
  if (warned_.insert(warning).second) Inform("Warning: " + warning);
}

void Session::Report(const Error& error) {
  // The server lists conflicts one to a line.
  const std::vector<std::string_view> lines = Split(error.message, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    Inform(fmt::format("{}{}", i > 0 ? "  " : lines[i].starts_with(kServerErrorPrefix) ? "" : "error: ", lines[i]));
  }
  RaiseStatus(arguments_.command != nullptr ? arguments_.command->failure_status : 1);
}

void Session::ReportIfFailed(const Result<>& outcome) {
  if (!outcome.ok()) Report(outcome.error());
}

}  // namespace skiff::lite
