#include "kubectl-lite/manifests.h"

#include <algorithm>
#include <filesystem>
#include <istream>
#include <iterator>

#include "api/selector/selector.h"
#include "base/file.h"
#include "base/text.h"

namespace skiff::lite {
namespace {

namespace fs = std::filesystem;

// The path itself, or the manifests in that folder in the order of their names.
Result<std::vector<fs::path>> ManifestFilesAt(const std::string& path, bool recursive) {
  if (path.starts_with("http://") || path.starts_with("https://")) {
    return Misuse("{}: URLs are not fetched; pipe the file to `-f -`", path);
  }
  std::error_code failure;
  if (path == "-" || !fs::is_directory(path, failure)) return std::vector<fs::path>{path};
  std::vector<fs::path> files;
  fs::recursive_directory_iterator entry(path, failure);
  for (; !failure && entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    if (!recursive) entry.disable_recursion_pending();
    const std::string extension = Lower(entry->path().extension().string());
    std::error_code ignored;
    const bool manifest = extension == ".yaml" || extension == ".yml" || extension == ".json";
    if (manifest && !entry->is_directory(ignored)) files.push_back(entry->path());
  }
  if (failure) return Misuse("cannot read the folder {}: {}", path, failure.message());
  if (files.empty()) return Misuse("{} has no .yaml, .yml or .json files", path);
  std::sort(files.begin(), files.end());
  return files;
}

api::StringMap LabelsInManifest(const api::Json& object) {
  api::StringMap labels;
  const api::Json* found = api::Find(object, "metadata.labels");
  if (found == nullptr || !found->is_object()) return labels;
  for (const auto& [key, value] : found->get_object()) {
    if (value.is_string()) labels[std::string(key)] = std::string(value.get_string());
  }
  return labels;
}

// Fills in the manifest's target.
Result<> Identify(Session& session, Manifest& manifest) {
  const api::Json& json = manifest.json();
  for (const std::string_view field : {"apiVersion", "kind"}) {
    if (api::TextAt(json, field).empty()) return manifest.Mistake(field, fmt::format("{} is required", field));
  }
  for (const std::string_view field : {"metadata.name", "metadata.namespace"}) {
    const api::Json* value = api::Find(json, field);
    if (value == nullptr || value->is_string() || value->is_null()) continue;
    return manifest.Mistake(field,
                            fmt::format("{} must be a string, not {}; put it in quotes", field, api::JsonText(*value)));
  }
  const Result<const api::Resource*> resource =
      FindResourceOfKind(session, api::TextAt(json, "apiVersion"), api::TextAt(json, "kind"));
  if (resource.Is(Reason::kNotFound)) return manifest.Mistake("kind", resource.error().message);
  manifest.target.resource = SKIFF_TRY(resource);
  manifest.target.name = api::TextAt(json, "metadata.name");
  if (!manifest.target.resource->namespaced) return {};

  const std::string_view own = api::TextAt(json, "metadata.namespace");
  const std::string asked = session.arguments().Text("namespace");
  if (!own.empty() && !asked.empty() && own != asked) {
    return manifest.Mistake("metadata.namespace",
                            fmt::format("the object's namespace is \"{}\", but --namespace is \"{}\"", own, asked));
  }
  manifest.target.namespace_name = own.empty() ? session.namespace_name() : own;
  return {};
}

class ManifestWalk {
 public:
  ManifestWalk(Session& session, api::LabelSelector selector, const std::function<Result<>(const Manifest&)>& act)
      : session_(session), selector_(std::move(selector)), act_(act) {}

  Result<> VisitPath(const std::string& path) {
    for (const fs::path& file : SKIFF_TRY(ManifestFilesAt(path, session_.arguments().On("recursive")))) {
      SKIFF_TRY(Tolerate(VisitFile(file)));
    }
    return {};
  }

  // Reports an error and goes on, unless it would only come again for every object.
  Result<> Tolerate(const Result<>& outcome) {
    if (outcome.Is(Reason::kServiceUnavailable) || outcome.Is(Reason::kUnauthorized)) return outcome;
    session_.ReportIfFailed(outcome);
    return {};
  }

  size_t visited() const { return visited_; }

 private:
  Result<> VisitFile(const fs::path& file) {
    const std::string name = file == "-" ? "STDIN" : file.string();
    const std::string text = file == "-" ? std::string(std::istreambuf_iterator<char>(session_.environment().in), {})
                                         : SKIFF_TRY(ReadFile(file));
    for (const api::Document& document : api::ReadManifest(text)) SKIFF_TRY(Tolerate(VisitDocument(name, document)));
    return {};
  }

  Result<> VisitDocument(const std::string& file, const api::Document& document) {
    if (!document.object.ok()) return Within(file, document.object.error());
    if (!selector_.Matches(LabelsInManifest(*document.object))) return {};
    Manifest manifest{file, document, {}};
    SKIFF_TRY(Identify(session_, manifest));
    ++visited_;
    return act_(manifest);
  }

  Session& session_;
  const api::LabelSelector selector_;
  const std::function<Result<>(const Manifest&)>& act_;
  size_t visited_ = 0;
};

// The paths that a decoder's message quotes, as in `unknown field "spec.colour"`, each with its part of the message.
std::vector<Cause> CausesInMessage(std::string_view message) {
  std::vector<Cause> causes;
  for (const std::string_view marker : {"unknown field \"", "duplicate field \""}) {
    for (size_t at = message.find(marker); at != std::string_view::npos; at = message.find(marker, at + 1)) {
      const std::string_view field = Cut(message.substr(at + marker.size()), '"').first;
      causes.push_back({"", fmt::format("{}{}\"", marker, field), std::string(field)});
    }
  }
  // Server-side apply words it as ".spec.colour: field not declared in schema".
  constexpr std::string_view kUndeclared = ": field not declared in schema";
  for (size_t at = message.find(kUndeclared); at != std::string_view::npos; at = message.find(kUndeclared, at + 1)) {
    const size_t start = message.rfind(" .", at);
    if (start == std::string_view::npos) continue;
    const std::string field(message.substr(start + 2, at - start - 2));
    causes.push_back({"", fmt::format("unknown field \"{}\"", field), field});
  }
  return causes;
}

}  // namespace

Result<client::Request> Manifest::Carried(Session& session, client::Verb verb) const {
  const std::string level = session.arguments().Text("validate", "strict");
  client::Request request = target.For(verb);
  request.format = client::BodyFormat::kJson;
  request.body = api::JsonText(json());
  request.field_validation = level == "warn"                         ? client::FieldValidation::kWarn
                             : level == "ignore" || level == "false" ? client::FieldValidation::kIgnore
                                                                     : client::FieldValidation::kStrict;
  // Repeated keys were lost in reading the file, so the server cannot see them.
  if (document.warnings.empty() || request.field_validation == client::FieldValidation::kIgnore) return request;
  const Error repeated = Misuse("{}", fmt::join(document.warnings, ", "));
  if (request.field_validation == client::FieldValidation::kStrict) return Locate(repeated);
  for (const Cause& cause : CausesInMessage(repeated.message))
    session.Warn(Mistake(cause.field, cause.message).message);
  return request;
}

Error Manifest::Mistake(std::string_view field, std::string_view message) const {
  return Misuse("{}:{}: {}", file, document.LineOf(field), message);
}

Error Manifest::Locate(const Error& error) const {
  if (error.reason == Reason::kServiceUnavailable || error.reason == Reason::kUnauthorized) return error;
  const std::vector<Cause> causes =
      error.details.causes.empty() ? CausesInMessage(error.message) : error.details.causes;
  if (causes.empty()) return {error.reason, fmt::format("{}:{}: {}", file, document.line, error.message)};
  std::string message = fmt::format("{}/{} was refused:", QualifiedKind(*target.resource), target.name);
  for (const Cause& cause : causes) {
    const bool named = cause.field.empty() || cause.message.find(cause.field) != std::string::npos;
    message += "\n" + Mistake(cause.field, named ? cause.message : cause.field + ": " + cause.message).message;
  }
  return {error.reason, message};
}

Result<> ForEachManifest(Session& session, const std::function<Result<>(const Manifest&)>& act) {
  const Arguments& arguments = session.arguments();
  if (!arguments.Has("filename")) return Misuse("--filename is required");
  SKIFF_TRY(session.Connect());
  ManifestWalk walk(session, SKIFF_TRY(api::LabelSelector::Parse(arguments.Text("selector"))), act);
  for (const std::string& path : arguments.All("filename")) SKIFF_TRY(walk.Tolerate(walk.VisitPath(path)));
  if (walk.visited() == 0 && session.status() == 0)
    return Misuse("no objects in {}", fmt::join(arguments.All("filename"), ", "));
  return {};
}

}  // namespace skiff::lite
