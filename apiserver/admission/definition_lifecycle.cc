#include <algorithm>
#include <memory>
#include <utility>

#include "api/object.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/custom/definition.h"
#include "apiserver/request/identities.h"
#include "apiserver/verbs/delete.h"
#include "base/log.h"

namespace skiff::apiserver {
namespace {

Call DefinitionUpkeepCall(client::Verb verb, const api::Resource& resource, std::string_view name, std::string reason) {
  Call call{.user = ApiServerIdentity(), .agent = "skiff", .skips_webhooks = true};
  call.request = {.verb = verb, .resource = resource.id, .name = std::string(name), .reason = std::move(reason)};
  return call;
}

class DefinitionLifecyclePlugin final : public AdmissionPlugin {
 public:
  DefinitionLifecyclePlugin(Registry& registry, std::shared_ptr<DefinitionsView> definitions)
      : registry_(registry), definitions_(std::move(definitions)) {}

  // Goes on with any deletion that a restart interrupted.
  void PostStart() override {
    for (const Bytes& bytes : registry_.ReadAll(DefinitionResource())) {
      if (const api::MetaView metadata(*bytes); metadata.terminating()) Sweep(metadata.name());
    }
  }

  Result<> Validate(const Change& change) override {
    if (change.resource.stored_as != kDefinitions) return {};
    // Deleting a definition again tries again, for objects that could not be deleted before.
    if (change.object == nullptr && !change.call.request.dry_run) Sweep(change.call.request.name);
    return {};
  }

  void Committed(const Change& change) override {
    if (!change.resource.type.unstructured()) return;
    const bool own = change.call.skips_webhooks;
    const std::string& name = api::MetadataOf(change.object != nullptr ? *change.object : *change.old).name();
    if (change.resource.stored_as != kDefinitions) {
      if (change.object == nullptr && !own) ReleaseIfEmpty(change.resource.stored_as);
      return;
    }
    if (change.object != nullptr && !own && api::MetadataOf(*change.object).has_deletion_timestamp()) Sweep(name);
    if (change.old != nullptr && (!own || change.object == nullptr)) OfferFreedNames(Cut(name, '.').second);
  }

 private:
  // If the definition is terminating, asks each of its objects to go.
  void Sweep(std::string_view name) {
    const storage::Revision began = registry_.store().revision();
    const std::shared_ptr<const Definitions> now = definitions_->Get();
    const CompiledDefinition* definition = now->by_name.Find(name);
    if (definition == nullptr || !definition->terminating) return;
    const std::vector<Bytes> objects =
        definition->stored ? registry_.ReadAll(definition->stored->resource) : std::vector<Bytes>();
    constexpr size_t kDeletionsPerSync = 64;
    ForEachConcurrently(objects.size(), kDeletionsPerSync, [&](size_t i) {
      const api::MetaView object(*objects[i]);
      Call call = DefinitionUpkeepCall(client::Verb::kDelete, definition->stored->resource, object.name(),
                                       "its definition was deleted");
      call.request.namespace_name = object.namespace_name();
      call.planned_at = began;
      if (began >= registry_.store().rewritten_at())
        RecordFailure(call, DeleteObject(registry_, call, *definition->stored));
    });
    ReleaseIfEmpty(name);
  }

  // Lets a terminating definition go once it has no objects.
  void ReleaseIfEmpty(std::string_view name) {
    const Bytes definition = registry_.Read(DefinitionResource(), "", name);
    if (!definition || !api::MetaView(*definition).terminating()) return;
    const Result<storage::Page> left = registry_.store().List({.prefix = fmt::format("{}/", name), .limit = 1});
    if (!left.ok() || !left->records.empty()) return;
    EditDefinition(name, "its objects are gone", [](api::Message& object) -> Result<> {
      meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(object);
      auto& finalizers = *metadata.mutable_finalizers();
      finalizers.erase(std::remove(finalizers.begin(), finalizers.end(), kCleanupFinalizer), finalizers.end());
      return {};
    });
  }

  // Any write settles a definition's status anew, so one that changes nothing will do.
  void OfferFreedNames(std::string_view group) {
    const std::shared_ptr<const Definitions> now = definitions_->Get();
    const PersistentMap<bool>* awaiting = now->awaiting_names.Find(group);
    if (awaiting == nullptr) return;
    for (const auto* entry : awaiting->Entries()) {
      EditDefinition(entry->first, "a name that it waits for may be free",
                     [](api::Message&) -> Result<> { return {}; });
    }
  }

  void EditDefinition(std::string_view name, std::string reason, const std::function<Result<>(api::Message&)>& edit) {
    Call call = DefinitionUpkeepCall(client::Verb::kUpdate, DefinitionResource(), name, std::move(reason));
    RecordFailure(call, registry_.Edit(call, *registry_.catalog().Find(call.request.resource), edit));
  }

  static void RecordFailure(const Call& call, const Result<client::Response>& outcome) {
    if (outcome.ok() || outcome.Is(Reason::kNotFound)) return;
    log::Warning("could not {} {} {:?}: {}", client::VerbName(call.request.verb), call.request.resource.Qualified(),
                 call.request.name, outcome.error().message);
  }

  Registry& registry_;
  const std::shared_ptr<DefinitionsView> definitions_;
};

}  // namespace

AdmissionPluginPtr DefinitionLifecycle(Registry& registry, std::shared_ptr<DefinitionsView> definitions) {
  return std::make_shared<DefinitionLifecyclePlugin>(registry, std::move(definitions));
}

}  // namespace skiff::apiserver
