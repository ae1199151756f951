#include "apiserver/validation/ratcheting.h"

#include <algorithm>
#include <set>
#include <string>

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {
namespace {

// "a[1].b[key]" is "a.b[key]".
std::string WithoutListIndexes(std::string_view field) {
  std::string plain;
  while (!field.empty()) {
    const size_t end = field.starts_with('[') ? field.find_first_not_of("0123456789", 1) : std::string_view::npos;
    if (end != std::string_view::npos && field[end] == ']') {
      field.remove_prefix(end + 1);
    } else {
      plain += field.front();
      field.remove_prefix(1);
    }
  }
  return plain;
}

// The part of a path that a template shares with what is made from it.
std::string PathWithinTemplate(std::string_view field) {
  for (bool outer = true; outer;) {
    outer = false;
    for (const std::string_view step : {"spec.", "jobTemplate.", "template.", "metadata."}) {
      if (!field.starts_with(step)) continue;
      field.remove_prefix(step.size());
      outer = true;
    }
  }
  return WithoutListIndexes(field);
}

void DropLikeCauses(std::vector<Cause>& causes, const std::vector<Cause>& known,
                    std::string (*place_of)(std::string_view field)) {
  const auto identity = [&](const Cause& cause) { return std::pair(place_of(cause.field), cause.message); };
  std::multiset<std::pair<std::string, std::string>> unmatched;
  for (const Cause& cause : known) unmatched.insert(identity(cause));
  std::erase_if(causes, [&](const Cause& cause) { return !unmatched.extract(identity(cause)).empty(); });
}

}  // namespace

StoredController StoredController::Of(const Change& change) {
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(*change.object);
  const meta::v1::OwnerReference* owner = api::ControllerOf(metadata);
  if (owner == nullptr) return {};
  for (const KindPtr& kind : change.registry.catalog().builtin()) {
    const api::Type& type = kind->resource.type;
    if (!kind->strategy || type.kind != owner->kind() || type.api_version != owner->api_version()) continue;
    const Bytes stored = change.registry.Read(kind->resource, metadata.namespace_(), owner->name());
    if (!stored || api::MetaView(*stored).uid() != owner->uid()) break;
    const Result<Bytes> viewed = kind->strategy->FromStored(stored);
    if (!viewed.ok()) break;
    std::unique_ptr<api::Message> object(type.prototype->New());
    api::Decode(**viewed, *object);
    return {kind, std::move(object)};
  }
  return {};
}

void DropStoredFaults(std::vector<Cause>& causes, const std::vector<Cause>& stored) {
  DropLikeCauses(causes, stored, WithoutListIndexes);
}

void DropInheritedFaults(std::vector<Cause>& causes, const Change& change) {
  const StoredController controller = StoredController::Of(change);
  if (!controller.object) return;
  // Or its own controller would excuse the faults that are wanted here.
  api::MutableMetadataOf(*controller.object).clear_owner_references();
  Call unheard;
  const Change creation{change.registry, unheard, controller.kind->resource, controller.object.get(), nullptr};
  DropLikeCauses(causes, controller.kind->strategy->Validate(creation), PathWithinTemplate);
}

}  // namespace skiff::apiserver
