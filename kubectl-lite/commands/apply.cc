#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/patch/patch.h"
#include "api/text/yaml.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/line_diff.h"
#include "kubectl-lite/manifests.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {
namespace {

// As with `kubectl apply --server-side`, so that either tool can carry on from the other.
constexpr std::string_view kApplyManager = "kubectl";
constexpr std::string_view kClientSideManager = "kubectl-client-side-apply";
constexpr std::string_view kLastApplied = "kubectl.kubernetes.io/last-applied-configuration";

// Null if there is no such object.
Result<Bytes> ReadLive(Session& session, const Manifest& manifest) {
  if (manifest.target.name.empty()) return manifest.Mistake("metadata.name", "metadata.name is required");
  const Result<client::Response> live = session.Do(manifest.target.For(client::Verb::kGet));
  if (live.Is(Reason::kNotFound)) return Bytes();
  if (!live.ok()) return manifest.Locate(live.error());
  return live->object;
}

Result<client::Response> SendApply(Session& session, const Manifest& manifest, bool dry_run) {
  client::Request request = SKIFF_TRY(manifest.Carried(session, client::Verb::kPatch));
  request.format = client::BodyFormat::kApply;
  request.dry_run = dry_run;
  request.force = session.arguments().On("force-conflicts");
  request.field_manager = session.arguments().Text("field-manager", kApplyManager);
  Result<client::Response> response = session.Do(std::move(request));
  if (response.ok()) return response;
  Error error = manifest.Locate(response.error());
  if (response.Is(Reason::kConflict) && !response.error().details.causes.empty()) {
    error.message +=
        "\nTo take these fields over, pass --force-conflicts. To leave them be, remove them from the file.";
  }
  return error;
}

// managedFields with what client-side apply owns moved to the server-side manager. Empty if there is nothing to move.
api::JsonArray WithClientSideFieldsMoved(const api::Json& live) {
  api::JsonArray entries;
  api::Json moved;
  bool found = false;
  for (const api::Json& entry : api::ArrayAt(live, "metadata.managedFields")) {
    const auto is = [&](std::string_view manager, std::string_view operation) {
      return api::TextAt(entry, "manager") == manager && api::TextAt(entry, "operation") == operation &&
             api::TextAt(entry, "subresource").empty();
    };
    found |= is(kClientSideManager, "Update");
    if (is(kClientSideManager, "Update") || is(kApplyManager, "Apply")) {
      moved = api::ApplyMergePatch(std::move(moved), entry);
    } else {
      entries.push_back(entry);
    }
  }
  if (!found) return {};
  // The annotation is left without an owner, so that it stays for a return to client-side apply.
  const api::JsonObject annotations{{".", nullptr}, {fmt::format("f:{}", kLastApplied), nullptr}};
  const api::JsonObject fields{{"f:metadata", api::JsonObject{{"f:annotations", annotations}}}};
  moved = api::ApplyMergePatch(
      std::move(moved), api::JsonObject{{"manager", kApplyManager}, {"operation", "Apply"}, {"fieldsV1", fields}});
  // An empty set would claim the whole map.
  const api::Json* rest = api::Find(moved, "fieldsV1.f:metadata.f:annotations");
  if (rest != nullptr && *rest == api::JsonObject())
    moved.at("fieldsV1").at("f:metadata").get_object().erase("f:annotations");
  if (moved.at("fieldsV1").at("f:metadata") == api::JsonObject()) moved.at("fieldsV1").get_object().erase("f:metadata");
  entries.push_back(std::move(moved));
  return entries;
}

// Without this, a field that `kubectl apply` once set would stay when it leaves the file.
Result<> TakeOverFromClientSide(Session& session, const Manifest& manifest, Bytes live, bool preview) {
  constexpr int kAttempts = 5;
  if (session.arguments().Text("field-manager", kApplyManager) != kApplyManager) return {};
  for (int attempt = 1; live != nullptr; ++attempt) {
    const Object object{manifest.target.resource, live};
    api::JsonArray entries = WithClientSideFieldsMoved(object.ToJson());
    if (entries.empty()) break;
    if (preview) {
      session.Warn(object.Name() +
                   " was last applied client-side, so this does not show the fields that apply will remove");
      break;
    }
    SKIFF_TRY(SendApply(session, manifest, true));  // An apply that fails must change nothing.
    client::Request request = manifest.target.For(client::Verb::kPatch);
    request.format = client::BodyFormat::kMergePatch;
    request.body = api::JsonText(
        api::JsonObject{{"metadata", api::JsonObject{{"resourceVersion", object.meta().resource_version()},
                                                     {"managedFields", std::move(entries)}}}});
    const Result<client::Response> moved = session.Do(std::move(request));
    if (moved.ok()) break;
    if (!moved.Is(Reason::kConflict) || attempt == kAttempts) return manifest.Locate(moved.error());
    live = SKIFF_TRY(ReadLive(session, manifest));
  }
  return {};
}

// Less what changes without anybody meaning it to, and what a controller may change between two requests.
api::Json Substance(const api::Resource& resource, const std::string& object) {
  const api::JsonObject annotations{{kLastApplied, nullptr}};
  api::JsonObject noise{
      {"metadata",
       api::JsonObject{{"managedFields", nullptr}, {"resourceVersion", nullptr}, {"annotations", annotations}}}};
  if (resource.has_status()) noise["status"] = nullptr;
  api::Json json = api::ApplyMergePatch(api::ToJson(resource.type, object), noise);
  api::JsonObject& metadata = json.at("metadata").get_object();
  if (metadata["annotations"] == api::JsonObject()) metadata.erase("annotations");
  return json;
}

Result<> RunApply(Session& session) {
  if (!session.arguments().On("server-side", true))
    return Misuse("apply is always server-side; use kubectl for client-side apply");
  return ForEachManifest(session, [&](const Manifest& manifest) -> Result<> {
    const api::Resource& resource = *manifest.target.resource;
    const Bytes live = SKIFF_TRY(ReadLive(session, manifest));
    SKIFF_TRY(TakeOverFromClientSide(session, manifest, live, session.dry_run()));
    const Bytes applied = SKIFF_TRY(SendApply(session, manifest, false)).object;
    const bool same = live && Substance(resource, *live) == Substance(resource, *applied);
    return Announce(session, {&resource, applied}, !live ? "created" : same ? "unchanged" : "configured");
  });
}

// Shows which of a Secret's values change, and none of them.
void MaskSecretValues(api::Json& before, api::Json& after) {
  api::JsonObject none;
  const auto data_of = [&](api::Json& secret) -> api::JsonObject& {
    api::Json* data = secret.is_object() ? secret.get_object().if_contains("data") : nullptr;
    return data != nullptr && data->is_object() ? data->get_object() : none;
  };
  const api::JsonObject old_values = std::exchange(data_of(before), {});
  for (const auto& entry : old_values) data_of(before)[entry.key()] = "***";
  for (auto& entry : data_of(after)) {
    const api::Json* old_value = old_values.if_contains(entry.key());
    const bool changed = old_value != nullptr && *old_value != entry.value();
    if (changed) data_of(before)[entry.key()] = "*** (before)";
    entry.value() = changed ? "*** (after)" : "***";
  }
}

Result<> RunDiff(Session& session) {
  return ForEachManifest(session, [&](const Manifest& manifest) -> Result<> {
    const api::Resource& resource = *manifest.target.resource;
    const Bytes live = SKIFF_TRY(ReadLive(session, manifest));
    SKIFF_TRY(TakeOverFromClientSide(session, manifest, live, true));
    const Object merged{&resource, SKIFF_TRY(SendApply(session, manifest, true)).object};
    api::Json before = live ? Substance(resource, *live) : api::Json();
    api::Json after = Substance(resource, *merged.bytes);
    if (resource.id.Qualified() == "secrets") MaskSecretValues(before, after);
    const std::string hunks =
        UnifiedDiff(live ? api::YamlText(before) : "", api::YamlText(after), session.environment().color);
    if (hunks.empty()) return {};
    session.Print("--- live/{0}\n+++ merged/{0}\n{1}", merged.Name(), hunks);
    session.RaiseStatus(1);
    return {};
  });
}

}  // namespace

void AddApplyCommands(std::vector<Command>& commands) {
  std::vector<Flag> flags = {kFilenameFlag,
                             kRecursiveFlag,
                             kSelectorFlag,
                             kValidateFlag,
                             {"force-conflicts", 0, "", "Take over fields that others own"},
                             {"field-manager", 0, "NAME", "Who owns the applied fields; kubectl by default"},
                             {"server-side", 0, "", "Always so"}};
  const Command diff{"diff",
                     "-f PATH",
                     "Show what apply would change; exit 1 if anything, 2 on an error",
                     RunDiff,
                     0,
                     0,
                     flags,
                     Operands::kOther,
                     2};
  flags.insert(flags.end(), {kDryRunFlag, kOutputFlag});
  commands.push_back({"apply", "-f PATH", "Create or update objects, by server-side apply", RunApply, 0, 0, flags});
  commands.push_back(diff);
}

}  // namespace skiff::lite
