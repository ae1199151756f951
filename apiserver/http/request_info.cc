#include "apiserver/http/request_info.h"

#include <span>

#include "api/codec.h"
#include "api/managed/manager_name.h"
#include "api/status.h"
#include "api/text/yaml.h"
#include "api/wire.h"
#include "base/clock.h"
#include "net/http/url.h"

namespace skiff::apiserver {
namespace {

std::string TextParameter(const net::Fields& query, std::string_view name) {
  return std::string(net::Parameter(query, name).value_or(""));
}

// As Kubernetes reads them: anything but "0" and "false" is true.
std::optional<bool> FlagParameter(const net::Fields& query, std::string_view name) {
  const std::optional<std::string_view> value = net::Parameter(query, name);
  if (!value) return std::nullopt;
  return *value != "0" && !EqualIgnoringCase(*value, "false");
}

Result<client::BodyFormat> FormatOfBody(const net::HttpRequest& http) {
  using client::BodyFormat;
  constexpr std::pair<std::string_view, BodyFormat> kFormats[] = {
      {"", BodyFormat::kJson},
      {"application/json", BodyFormat::kJson},
      {"application/yaml", BodyFormat::kYaml},
      {"application/vnd.kubernetes.protobuf", BodyFormat::kEnvelope},
      {"application/json-patch+json", BodyFormat::kJsonPatch},
      {"application/merge-patch+json", BodyFormat::kMergePatch},
      {"application/strategic-merge-patch+json", BodyFormat::kStrategicPatch},
      {"application/apply-patch+yaml", BodyFormat::kApply},
  };
  const std::string_view media_type = Trim(Cut(net::Header(http.headers, "Content-Type"), ';').first);
  for (const auto& [name, format] : kFormats) {
    if (EqualIgnoringCase(media_type, name)) return format;
  }
  return Fail(Reason::kUnsupportedMediaType,
              "the body of the request was in an unknown format - accepted media types include: application/json, "
              "application/yaml, application/vnd.kubernetes.protobuf");
}

Result<> ReadListOptions(const net::Fields& query, client::ListOptions& options) {
  options.label_selector = TextParameter(query, "labelSelector");
  options.field_selector = TextParameter(query, "fieldSelector");
  options.resource_version = TextParameter(query, "resourceVersion");
  options.resource_version_match = TextParameter(query, "resourceVersionMatch");
  options.continue_token = TextParameter(query, "continue");
  options.limit = SKIFF_TRY(IntegerParameter(query, "limit")).value_or(0);
  SKIFF_TRY(IntegerParameter(query, "timeoutSeconds"));
  options.allow_watch_bookmarks = FlagParameter(query, "allowWatchBookmarks").value_or(false);
  options.send_initial_events = FlagParameter(query, "sendInitialEvents");
  return {};
}

// The query then has no say in them.
bool HasDeleteOptionsInBody(const net::HttpRequest& http) { return http.method == "DELETE" && !http.body.empty(); }

Error InvalidOption(std::string reason, std::string why, std::string field) {
  return api::Invalid("meta.k8s.io", "Options", "", {{std::move(reason), std::move(why), std::move(field)}});
}

Error UnsupportedOption(std::string field, std::string_view value, std::string_view supported) {
  return InvalidOption("FieldValueNotSupported",
                       fmt::format("Unsupported value: {:?}: supported values: {}", value, supported),
                       std::move(field));
}

Result<> ReadDryRun(const net::Fields& query, client::Request& request) {
  for (const auto& [name, stage] : query) {
    if (name != "dryRun") continue;
    if (stage != "All") return UnsupportedOption(name, stage, R"("All")");
    request.dry_run = true;
  }
  return {};
}

Result<> ReadWriteOptions(const net::Fields& query, client::Request& request) {
  SKIFF_TRY(ReadDryRun(query, request));
  const std::string validation = TextParameter(query, "fieldValidation");
  if (validation == "Strict") {
    request.field_validation = client::FieldValidation::kStrict;
  } else if (validation == "Ignore") {
    request.field_validation = client::FieldValidation::kIgnore;
  } else if (!validation.empty() && validation != "Warn") {
    return UnsupportedOption("fieldValidation", validation, R"("Ignore", "Strict", "Warn")");
  }
  const std::string& manager = request.field_manager = TextParameter(query, "fieldManager");
  if (manager.size() > api::kMaxManagerBytes) {
    return InvalidOption("FieldValueTooLong",
                         fmt::format("Too long: may not be more than {} bytes", api::kMaxManagerBytes), "fieldManager");
  }
  if (Printable(manager) != manager) {
    return InvalidOption("FieldValueInvalid", fmt::format("Invalid value: {:?}: must be printable", manager),
                         "fieldManager");
  }
  // Only an apply may mention it, even to say no.
  const std::optional<bool> force = FlagParameter(query, "force");
  request.force = request.format == client::BodyFormat::kApply ? force.value_or(false) : force.has_value();
  return {};
}

// Each verb reads its own options, and is blind to those of the others.
Result<> ReadQueryOptions(const net::HttpRequest& http, client::Request& request) {
  using client::Verb;
  const net::Fields& query = http.query;
  if (const std::string timeout = TextParameter(query, "timeout"); !timeout.empty() && request.verb != Verb::kWatch) {
    if (const Result<Duration> parsed = ParseDuration(timeout); !parsed.ok()) return Within("timeout", parsed.error());
  }
  switch (request.verb) {
    case Verb::kGet:
      if (FlagParameter(query, "export").value_or(false))
        return Fail(Reason::kBadRequest, "the export parameter is no longer supported");
      request.list.resource_version = TextParameter(query, "resourceVersion");
      return {};
    case Verb::kList:
    case Verb::kWatch:
    case Verb::kDeleteCollection:
      return ReadListOptions(query, request.list);
    case Verb::kDelete:
      return {};
    case Verb::kCreate:
    case Verb::kUpdate:
    case Verb::kPatch:
      break;
  }
  return ReadWriteOptions(query, request);
}

// Clients send these under any apiVersion, so the body's own claim is not checked.
Result<std::string> DeleteOptionsInBody(const net::HttpRequest& http) {
  const api::Type& type = api::TypeOf<meta::v1::DeleteOptions>();
  const client::BodyFormat format = SKIFF_TRY(FormatOfBody(http));
  if (format == client::BodyFormat::kEnvelope) {
    constexpr std::string_view kMagic("k8s\0", 4);
    if (!http.body.starts_with(kMagic)) return Fail(Reason::kBadRequest, "the body is not a protobuf envelope");
    const std::string_view envelope = std::string_view(http.body).substr(kMagic.size());
    return api::FromWire(type, api::wire::Dig(envelope, {meta::v1::Unknown::kRawFieldNumber}));
  }
  api::Json options =
      SKIFF_TRY(format == client::BodyFormat::kYaml ? api::ParseYamlBody(http.body) : api::ParseJson(http.body));
  if (options.is_null()) return "";
  if (api::JsonObject* fields = options.if_object()) fields->erase("apiVersion");
  return api::FromJson(type, options);
}

Result<> ReadDeleteOptions(const net::HttpRequest& http, client::Request& request) {
  meta::v1::DeleteOptions& options = request.delete_options;
  if (HasDeleteOptionsInBody(http)) {
    api::Decode(SKIFF_TRY(DeleteOptionsInBody(http)), options);
    return {};
  }
  const std::optional<int64_t> grace = SKIFF_TRY(IntegerParameter(http.query, "gracePeriodSeconds"));
  if (grace) options.set_grace_period_seconds(*grace);
  if (const std::string uid = TextParameter(http.query, "uid"); !uid.empty())
    options.mutable_preconditions()->set_uid(WellFormed(uid));
  if (const std::string version = TextParameter(http.query, "resourceVersion"); !version.empty())
    options.mutable_preconditions()->set_resource_version(WellFormed(version));
  if (const auto policy = net::Parameter(http.query, "propagationPolicy")) {
    options.set_propagation_policy(WellFormed(*policy));
  }
  if (const auto orphan = FlagParameter(http.query, "orphanDependents")) options.set_orphan_dependents(*orphan);
  return ReadDryRun(http.query, request);
}

}  // namespace

std::optional<client::Request> RequestForPath(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::vector<std::string_view> segments = Split(path, '/');
  if (segments.size() < 4 || !segments[0].empty() || (segments[1] != "api" && segments[1] != "apis")) {
    return std::nullopt;
  }
  std::span<const std::string_view> rest = std::span(segments).subspan(2);
  const auto take = [&rest] {
    if (rest.empty()) return std::string();
    return std::string(std::exchange(rest, rest.subspan(1)).front());
  };
  client::Request request;
  if (segments[1] == "apis") request.resource.group = take();
  request.resource.version = take();
  if (rest.size() > 1 && rest[0] == "watch") {
    request.verb = client::Verb::kWatch;
    take();
  }
  if (rest.size() > 2 && rest[0] == "namespaces" && rest[2] != "status" && rest[2] != "finalize") {
    take();
    request.namespace_name = take();
  }
  request.resource.name = take();
  request.name = take();
  request.subresource = take();
  if (request.subresource == "proxy") rest = {};  // The path that is proxied to.
  if (request.resource.name.empty() || !rest.empty() || request.resource == client::kEverything) return std::nullopt;
  return request;
}

Result<client::Verb> VerbOfMethod(const net::HttpRequest& http, const client::Request& request) {
  using client::Verb;
  const bool named = !request.name.empty();
  if (http.method == "GET") {
    const bool watches = request.verb == Verb::kWatch || (!named && FlagParameter(http.query, "watch").value_or(false));
    return watches ? Verb::kWatch : named ? Verb::kGet : Verb::kList;
  }
  if (http.method == "POST" && (!named || !request.subresource.empty())) return Verb::kCreate;
  if (http.method == "PUT" && named) return Verb::kUpdate;
  if (http.method == "PATCH" && named) return Verb::kPatch;
  if (http.method == "DELETE") return named ? Verb::kDelete : Verb::kDeleteCollection;
  return Fail(Reason::kMethodNotAllowed, "the server does not allow this method on the requested resource");
}

Result<> CompleteRequest(net::HttpRequest& http, client::Request& request) {
  request.verb = SKIFF_TRY(VerbOfMethod(http, request));
  if (http.method == "DELETE") {
    SKIFF_TRY(ReadDeleteOptions(http, request));
  } else if (http.method != "GET") {
    request.format = SKIFF_TRY(FormatOfBody(http));
    request.body = std::move(http.body);
  }
  if (!http.query.empty()) SKIFF_TRY(ReadQueryOptions(http, request));
  if (request.verb == client::Verb::kWatch && !request.name.empty()) {
    request.list.field_selector = "metadata.name=" + std::exchange(request.name, {});
  }
  return {};
}

void WarnOfIgnoredDeleteOptions(const net::HttpRequest& http, Call& call) {
  if (!HasDeleteOptionsInBody(http)) return;
  for (const std::string_view name : {"dryRun", "gracePeriodSeconds", "orphanDependents", "propagationPolicy", "uid"}) {
    if (!net::Parameter(http.query, name)) continue;
    call.Warn(
        fmt::format("{} in the query is ignored: a delete that has a body takes its options from that alone", name));
  }
}

client::Identity ImpersonatedIn(const net::Fields& headers) {
  constexpr std::string_view kPrefix = "impersonate-";
  client::Identity identity;
  for (const auto& [header, value] : headers) {
    if (!EqualIgnoringCase(std::string_view(header).substr(0, kPrefix.size()), kPrefix)) continue;
    const std::string name = Lower(header.substr(kPrefix.size()));
    const auto [part, key] = Cut(name, '-');
    if (part == "user") identity.name = WellFormed(value);
    if (part == "uid") identity.uid = WellFormed(value);
    if (part == "group") identity.groups.push_back(WellFormed(value));
    if (part == "extra") identity.extra.emplace_back(WellFormed(net::Unescape(key)), WellFormed(value));
  }
  return identity;
}

Result<client::LogOptions> LogOptionsIn(const net::Fields& query) {
  client::LogOptions options;
  options.container = TextParameter(query, "container");
  options.follow = FlagParameter(query, "follow").value_or(false);
  options.previous = FlagParameter(query, "previous").value_or(false);
  options.timestamps = FlagParameter(query, "timestamps").value_or(false);
  options.tail_lines = SKIFF_TRY(IntegerParameter(query, "tailLines"));
  options.since_seconds = SKIFF_TRY(IntegerParameter(query, "sinceSeconds"));
  return options;
}

Result<std::optional<int64_t>> IntegerParameter(const net::Fields& query, std::string_view name) {
  const std::optional<std::string_view> text = net::Parameter(query, name);
  const std::optional<int64_t> value = ParseInteger(text.value_or(""));
  if (text && !value) return Fail(Reason::kBadRequest, "{} must be a whole number, not {:?}", name, *text);
  return value;
}

}  // namespace skiff::apiserver
