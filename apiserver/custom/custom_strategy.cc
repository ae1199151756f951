#include "apiserver/custom/custom_strategy.h"

#include <utility>

#include "api/codec.h"
#include "api/wire.h"
#include "apiserver/custom/cel_validation.h"
#include "apiserver/custom/defaulting.h"
#include "apiserver/custom/pruning.h"
#include "apiserver/custom/value_validation.h"

namespace skiff::apiserver {
namespace {

// The content, with as much of the metadata as a schema may speak of.
api::Json ContentWithNames(const api::Message& object) {
  api::Json content = ContentOf(object);
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(object);
  PlaceAt(content, "metadata.name") = metadata.name();
  if (!metadata.generate_name().empty()) PlaceAt(content, "metadata.generateName") = metadata.generate_name();
  return content;
}

std::string ScalePathIn(const api::Json& scale, std::string_view key) {
  return std::string(Cut(api::TextAt(scale, key), '.').second);
}

void WarnOfNewFinalizers(const Change& change) {
  SeenNames known;
  if (change.old != nullptr) {
    for (const std::string& finalizer : api::MetadataOf(*change.old).finalizers()) known.Insert(finalizer);
  }
  for (const std::string& finalizer : api::MetadataOf(*change.object).finalizers()) {
    if (CheckFinalizerDomain(finalizer).empty() || known.Has(finalizer)) continue;
    change.call.Warn(fmt::format("metadata.finalizers: {}: prefer a domain-qualified finalizer name with a path (/)",
                                 Quoted(finalizer)));
  }
}

class CustomRules : public Strategy {
 public:
  CustomRules(std::shared_ptr<const CustomVersions> versions, std::string api_version, const api::Json& scale)
      : versions_(std::move(versions)),
        api_version_(std::move(api_version)),
        structure_(versions_->structures.at(api_version_)),
        wanted_replicas_(ScalePathIn(scale, "specReplicasPath")),
        actual_replicas_(ScalePathIn(scale, "statusReplicasPath")),
        selector_(ScalePathIn(scale, "labelSelectorPath")) {}

  void Prune(api::Message& object, std::vector<std::string>& warnings) const override {
    api::Json content = ContentOf(object);
    if (PruneToStructure(structure_, content, warnings)) SetContent(object, content);
  }

  void PruneApplied(api::Message& object, std::vector<std::string>& warnings) const override {
    api::Json content = ContentOf(object);
    if (PruneUnknownFields(structure_, content, warnings)) SetContent(object, content);
  }

  void Default(api::Message& object) const override {
    if (!structure_.has_defaults) return;
    api::Json content = ContentOf(object);
    if (FillDefaults(structure_, content)) SetContent(object, content);
  }

  // Everything but the metadata counts towards the generation, and the status too unless it is a subresource.
  Result<> Prepare(Change& change) const override {
    const bool changed = change.old == nullptr || ContentTextOf(*change.object) != ContentTextOf(*change.old);
    meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(*change.object);
    if (changed && change.call.request.subresource != "status") metadata.set_generation(metadata.generation() + 1);
    return {};
  }

  std::vector<Cause> Validate(const Change& change) const override {
    std::vector<Cause> causes;
    const FieldPath root(causes);
    ValidateMetadata(change, api::CheckDnsSubdomain, root);
    WarnOfNewFinalizers(change);
    const api::Json content = ContentWithNames(*change.object);
    const api::Json old = change.old != nullptr ? ContentWithNames(*change.old) : api::Json();
    const SchemaValue whole{structure_, content, change.old != nullptr ? &old : nullptr, root};
    for (Cause& cause : CheckConstraints(whole)) causes.push_back(std::move(cause));
    if (!wanted_replicas_.empty()) ValidateScale(content, root);
    std::vector<std::string> warnings;
    CheckRules(whole, causes, warnings);
    for (std::string& warning : warnings) change.call.Warn(std::move(warning));
    return causes;
  }

  Result<std::string> ToStored(std::string object) const override {
    if (api_version_ == versions_->storage_api_version) return object;
    auto message = api::Decode<meta::v1::Unstructured>(object);
    api::Json content = ContentOf(message);
    SKIFF_TRY(versions_->converter.Convert(versions_->storage_api_version, *message.mutable_metadata(), content));
    Conform(content);
    SetContent(message, content);
    return api::Encode(message);
  }

  Result<Bytes> FromStored(Bytes stored) const override {
    if (api_version_ == versions_->storage_api_version && !Predates(*stored)) return stored;
    auto message = api::Decode<meta::v1::Unstructured>(*stored);
    api::Json content = ContentOf(message);
    if (!Conform(content) && api::TextAt(content, "apiVersion") == api_version_) return stored;
    SKIFF_TRY(versions_->converter.Convert(api_version_, *message.mutable_metadata(), content));
    api::FieldWarnings dropped;
    PruneToStructure(structure_, content, dropped);
    SetContent(message, content);
    return Share(api::Encode(message));
  }

  bool StoredStale(std::string_view stored) const override {
    if (!Predates(stored)) return false;
    api::Json content = ContentOf(api::Decode<meta::v1::Unstructured>(stored));
    return api::TextAt(content, "apiVersion") != versions_->storage_api_version || Conform(content);
  }

  Result<autoscaling::v1::Scale> ReadScale(const api::Message& object) const override {
    const api::Json content = ContentOf(object);
    autoscaling::v1::Scale scale;
    if (!JsonAt(content, wanted_replicas_).is_null()) {
      scale.mutable_spec()->set_replicas(static_cast<int32_t>(api::IntegerAt(content, wanted_replicas_)));
    }
    scale.mutable_status()->set_replicas(static_cast<int32_t>(api::IntegerAt(content, actual_replicas_)));
    if (!selector_.empty()) scale.mutable_status()->set_selector(std::string(api::TextAt(content, selector_)));
    return scale;
  }

  Result<> WriteReplicas(api::Message& object, int32_t replicas) const override {
    api::Json content = ContentOf(object);
    PlaceAt(content, wanted_replicas_) = replicas;
    SetContent(object, content);
    return {};
  }

  Traits traits() const override { return {.update_needs_version = true}; }

 private:
  // Whether the object may have been written under an earlier definition. One that is yet to be stored has not.
  bool Predates(std::string_view stored) const {
    const std::optional<int64_t> revision = ParseInteger(api::MetaView(stored).resource_version());
    const std::string_view content = api::wire::Dig(stored, {meta::v1::Unstructured::kContentFieldNumber});
    return (revision && *revision <= versions_->defined_at) || !content.starts_with(stored_opening_);
  }

  // Prunes and defaults the content by the schema of the version that it is in. Whether that changed it.
  bool Conform(api::Json& content) const {
    const auto found = versions_->structures.find(api::TextAt(content, "apiVersion"));
    if (found == versions_->structures.end()) return false;
    api::FieldWarnings dropped;
    const bool pruned = PruneToStructure(found->second, content, dropped);
    return FillDefaults(found->second, content) || pruned;
  }

  void ValidateScale(const api::Json& content, const FieldPath& root) const {
    for (const std::string& path : {wanted_replicas_, actual_replicas_}) {
      const api::Json& replicas = JsonAt(content, path);
      if (replicas.is_null() || (replicas.is_int64() && replicas.get_int64() >= 0 && replicas.get_int64() <= INT32_MAX))
        continue;
      root.Add(InvalidCause('.' + path, ShownJson(replicas), "should be a non-negative integer that fits in 32 bits"));
    }
    if (selector_.empty()) return;
    if (const api::Json& selector = JsonAt(content, selector_); !selector.is_null() && !selector.is_string()) {
      root.Add(InvalidCause('.' + selector_, ShownJson(selector), "should be a string"));
    }
  }

  const std::shared_ptr<const CustomVersions> versions_;
  const std::string api_version_;
  const StructuralSchema& structure_;
  const std::string stored_opening_ = fmt::format(R"({{"apiVersion":"{}",)", versions_->storage_api_version);
  // Dotted paths, empty without a scale subresource.
  const std::string wanted_replicas_;
  const std::string actual_replicas_;
  const std::string selector_;
};

}  // namespace

std::shared_ptr<const Strategy> CustomStrategy(std::shared_ptr<const CustomVersions> versions, std::string api_version,
                                               const api::Json& scale) {
  return std::make_shared<const CustomRules>(std::move(versions), std::move(api_version), scale);
}

}  // namespace skiff::apiserver
