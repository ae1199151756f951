#include "apiserver/registry/catalog.h"

#include <algorithm>

namespace skiff::apiserver {
namespace {

Kinds KindsStoredAs(const Kinds& kinds, std::string_view stored_as) {
  Kinds found;
  for (const KindPtr& kind : kinds) {
    if (kind->resource.stored_as == stored_as) found.push_back(kind);
  }
  return found;
}

KindPtr KindWithId(const Kinds& kinds, const api::ResourceId& id) {
  const auto found = std::ranges::find_if(
      kinds, [&](const KindPtr& kind) { return kind->resource.id.name == id.name && kind->resource.id == id; });
  return found == kinds.end() ? nullptr : *found;
}

}  // namespace

void Catalog::SetBuiltin(Kinds kinds) { builtin_ = std::move(kinds); }

void Catalog::SetCustom(std::function<std::shared_ptr<const Kinds>()> current) {
  custom_ = std::move(current);
  custom_index_ = nullptr;
}

void Catalog::SetCustomIndex(std::function<Kinds(std::string_view)> serving) { custom_index_ = std::move(serving); }

KindPtr Catalog::Find(const api::ResourceId& id) const {
  if (KindPtr kind = KindWithId(builtin_, id)) return kind;
  return custom_index_ ? KindWithId(custom_index_(id.Qualified()), id) : KindWithId(*custom(), id);
}

KindPtr Catalog::FindStored(std::string_view stored_as) const {
  for (const KindPtr& kind : builtin_) {
    if (kind->resource.stored_as == stored_as) return kind;
  }
  const Kinds kinds = CustomServing(stored_as);
  return kinds.empty() ? nullptr : kinds.front();
}

Kinds Catalog::Serving(std::string_view stored_as) const {
  Kinds kinds = KindsStoredAs(builtin_, stored_as);
  return kinds.empty() ? CustomServing(stored_as) : kinds;
}

Kinds Catalog::CustomServing(std::string_view stored_as) const {
  return custom_index_ ? custom_index_(stored_as) : KindsStoredAs(*custom(), stored_as);
}

std::shared_ptr<const Kinds> Catalog::custom() const {
  static const auto kNone = std::make_shared<const Kinds>();
  return custom_ ? custom_() : kNone;
}

Kinds Catalog::All() const {
  Kinds all = builtin_;
  const std::shared_ptr<const Kinds> added = custom();
  all.insert(all.end(), added->begin(), added->end());
  return all;
}

std::vector<api::Resource> Catalog::Resources() const {
  std::vector<api::Resource> resources;
  for (const KindPtr& kind : All()) resources.push_back(kind->resource);
  return resources;
}

}  // namespace skiff::apiserver
