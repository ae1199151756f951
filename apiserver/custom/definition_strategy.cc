#include "apiserver/custom/definition_strategy.h"

#include <algorithm>
#include <set>
#include <utility>

#include "api/codec.h"
#include "api/wire.h"
#include "apiserver/custom/content.h"
#include "apiserver/custom/definition.h"
#include "apiserver/custom/definition_fields.h"
#include "apiserver/custom/definition_validation.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

api::JsonArray& ListPlacedAt(api::Json& root, std::string_view path) {
  api::Json& place = PlaceAt(root, path);
  return place.is_array() ? place.get_array() : place.emplace_array();
}

struct DefinitionCondition {
  std::string_view type;
  bool holds;
  std::string reason;
  std::string message;
};

void SetDefinitionCondition(api::Json& content, const DefinitionCondition& wanted, Time now) {
  api::JsonArray& conditions = ListPlacedAt(content, "status.conditions");
  const auto found =
      std::ranges::find(conditions, wanted.type, [](const api::Json& c) { return api::TextAt(c, "type"); });
  api::Json& condition = found != conditions.end() ? *found : conditions.emplace_back(api::JsonObject());
  const std::string_view status = wanted.holds ? "True" : "False";
  if (api::TextAt(condition, "status") != status) PlaceAt(condition, "lastTransitionTime") = FormatTime(now);
  PlaceAt(condition, "type") = wanted.type;
  PlaceAt(condition, "status") = status;
  PlaceAt(condition, "reason") = wanted.reason;
  PlaceAt(condition, "message") = wanted.message;
}

// Names of resources and names of kinds are each unique within a group.
struct DefinedName {
  std::string_view key;
  bool of_kind;
  std::string_view conflict;

  std::vector<std::string> In(const api::Json& names) const {
    const std::string_view single = api::TextAt(names, key);
    return single.empty() ? TextsAt(names, key) : std::vector{std::string(single)};
  }
};

constexpr DefinedName kDefinedNames[] = {{"plural", false, "PluralConflict"},
                                         {"singular", false, "SingularConflict"},
                                         {"shortNames", false, "ShortNamesConflict"},
                                         {"kind", true, "KindConflict"},
                                         {"listKind", true, "ListKindConflict"}};

// Such as "example.com kind Widget".
std::string TermOfName(std::string_view group, const DefinedName& defined, std::string_view name) {
  return fmt::format("{} {} {}", group, defined.of_kind ? "kind" : "resource", name);
}

std::vector<std::string> TermsOfNames(std::string_view group, const api::Json& names) {
  std::vector<std::string> terms;
  for (const DefinedName& defined : kDefinedNames) {
    for (const std::string& name : defined.In(names)) terms.push_back(TermOfName(group, defined, name));
  }
  return terms;
}

std::vector<std::string> TermsOfAcceptedNames(std::string_view definition) {
  // The status comes last and is small, so the schemas before it need not be parsed.
  const std::string_view text = api::wire::Dig(definition, {meta::v1::Unstructured::kContentFieldNumber});
  const size_t start = std::min(text.rfind(R"("status":{"acceptedNames")"), text.size());
  const api::Json tail = api::ParseJson(fmt::format("{{{}", text.substr(start))).value_or({});
  return TermsOfNames(Cut(api::MetaView(definition).name(), '.').second, JsonAt(tail, "status.acceptedNames"));
}

// At least those of them that the definition wants, as terms.
std::set<std::string> NamesTakenByOthers(const Change& change, const api::Json& content) {
  const storage::IndexQuery query{"accepted names",
                                  [](const storage::Record& record) { return TermsOfAcceptedNames(record.value); },
                                  TermsOfNames(api::TextAt(content, "spec.group"), JsonAt(content, "spec.names"))};
  std::set<std::string> taken;
  for (const Bytes& bytes : ReadIndexed(change.registry.store(), KeyPrefix(change.resource), query)) {
    if (api::MetaView(*bytes).name() == api::MetadataOf(*change.object).name()) continue;
    for (std::string& term : TermsOfAcceptedNames(*bytes)) taken.insert(std::move(term));
  }
  return taken;
}

// Accepts each name that is free, and establishes the definition once all have been.
void AcceptDefinedNames(const Change& change, api::Json& content, Time now) {
  const std::set<std::string> taken = NamesTakenByOthers(change, content);
  const std::string group(api::TextAt(content, "spec.group"));
  const api::JsonObject had = MembersAt(content, "status.acceptedNames");
  api::JsonObject accepted = MembersAt(content, "spec.names");
  DefinitionCondition verdict{"NamesAccepted", true, "NoConflicts", "no conflicts found"};
  for (const DefinedName& defined : kDefinedNames) {
    for (const std::string& name : defined.In(JsonAt(content, "spec.names"))) {
      if (!taken.contains(TermOfName(group, defined, name)) || Contains(defined.In(had), name)) continue;
      verdict = {verdict.type, false, std::string(defined.conflict), fmt::format("{:?} is already in use", name)};
      accepted.erase(defined.key);
      if (const api::Json* earlier = had.if_contains(defined.key)) accepted[defined.key] = *earlier;
    }
  }
  for (const std::string_view always : {"plural", "kind"}) accepted.emplace(always, "");
  PlaceAt(content, "status.acceptedNames") = std::move(accepted);
  SetDefinitionCondition(content, verdict, now);
  if (verdict.holds) {
    SetDefinitionCondition(content,
                           {"Established", true, "InitialNamesAccepted", "the initial names have been accepted"}, now);
  } else if (!IsEstablished(content)) {
    SetDefinitionCondition(content, {"Established", false, "NotAccepted", "not all names are accepted"}, now);
  }
}

void RecordApproval(const meta::v1::ObjectMeta& metadata, api::Json& content, Time now) {
  if (!IsProtectedGroup(api::TextAt(content, "spec.group"))) return;
  const std::string_view approval = api::ValueOf(metadata.annotations(), kApprovalAnnotation);
  const bool approved = !approval.starts_with("unapproved");
  SetDefinitionCondition(
      content,
      {"KubernetesAPIApprovalPolicyConformant", approved, approved ? "ApprovedAnnotation" : "UnapprovedAnnotation",
       approved ? fmt::format("approved in {}", approval) : fmt::format("not approved: {:?}", approval)},
      now);
}

void RecordStorageVersion(api::Json& content) {
  const std::vector<std::string> stored = TextsAt(content, "status.storedVersions");
  const api::JsonArray& versions = api::ArrayAt(content, "spec.versions");
  const auto storage = std::ranges::find_if(versions, [](const api::Json& v) { return api::FlagAt(v, "storage"); });
  if (storage == versions.end()) return;
  const std::string name(api::TextAt(*storage, "name"));
  if (!Contains(stored, name)) ListPlacedAt(content, "status.storedVersions").emplace_back(name);
}

class DefinitionRules : public Strategy {
 public:
  void Prune(api::Message& object, std::vector<std::string>& warnings) const override {
    api::Json content = ContentOf(object);
    NormalizeDefinition(content, warnings);
    SetContent(object, content);
  }

  void Default(api::Message& object) const override {
    api::Json content = ContentOf(object);
    bool changed = false;
    const auto fill = [&](std::string_view parent, std::string_view key, api::Json value) {
      if (!JsonAt(content, parent).is_object()) return;
      changed |= PlaceAt(content, parent).get_object().emplace(key, std::move(value)).second;
    };
    if (const std::string kind(api::TextAt(content, "spec.names.kind")); !kind.empty()) {
      fill("spec.names", "singular", api::Json(Lower(kind)));
      fill("spec.names", "listKind", api::Json(kind + "List"));
    }
    fill("spec", "conversion", api::JsonObject{{"strategy", "None"}});
    fill("spec.conversion.webhook.clientConfig.service", "port", 443);
    if (changed) SetContent(object, content);
  }

  // The status is settled in the write itself, so a definition is served when that returns.
  Result<> Prepare(Change& change) const override {
    api::Json content = ContentOf(*change.object);
    meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(*change.object);
    if (change.old == nullptr || JsonAt(content, "spec") != JsonAt(ContentOf(*change.old), "spec")) {
      metadata.set_generation(metadata.generation() + 1);
    }
    const Time now = change.registry.clock().Now();
    if (change.call.request.subresource != "status") RecordStorageVersion(content);
    AcceptDefinedNames(change, content, now);
    RecordApproval(metadata, content, now);
    SetContent(*change.object, content);
    return {};
  }

  std::vector<Cause> Validate(const Change& change) const override { return ValidateDefinition(change); }

  void BeginDeletion(api::Message& object, Time now) const override {
    meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(object);
    if (!Contains(metadata.finalizers(), kCleanupFinalizer)) metadata.add_finalizers(std::string(kCleanupFinalizer));
    api::Json content = ContentOf(object);
    SetDefinitionCondition(
        content, {"Terminating", true, "InstanceDeletionInProgress", "CustomResource deletion is in progress"}, now);
    SetContent(object, content);
  }

  Result<std::string> DecodeEnvelope(const api::Type& type, std::string_view body) const override {
    return DefinitionFromEnvelope(type, body);
  }

  Traits traits() const override {
    return {.update_needs_version = true, .delete_returns_object = true, .typed_in_kubernetes = true};
  }
};

}  // namespace

std::shared_ptr<const Strategy> DefinitionStrategy() { return std::make_shared<const DefinitionRules>(); }

Result<std::string> DefinitionFromEnvelope(const api::Type& type, std::string_view body) {
  // Read as a message that has only metadata, the envelope is checked and the rest passed over.
  const api::Type header{type.api_version, type.kind, &meta::v1::PartialObjectMetadata::default_instance()};
  const std::string metadata = SKIFF_TRY(api::FromEnvelope(header, body));
  constexpr size_t kMagicBytes = 4;
  const api::Json content = SKIFF_TRY(DefinitionContentFromWire(api::wire::Dig(body.substr(kMagicBytes), {2})));
  const std::string object = SKIFF_TRY(api::FromJson(type, content));
  return api::WithMetadata(object, api::MetaView(metadata).Decode());
}

}  // namespace skiff::apiserver
