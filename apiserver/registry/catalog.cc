#include "apiserver/registry/catalog.h"

#include <algorithm>

namespace skiff::apiserver {
namespace {

template <typename Predicate>
KindPtr FindKind(const Catalog& catalog, Predicate wanted) {
  const auto search = [&](const Kinds& kinds) {
    const auto found = std::ranges::find_if(kinds, [&](const KindPtr& kind) { return wanted(kind->resource); });
    return found == kinds.end() ? nullptr : *found;
  };
  KindPtr kind = search(catalog.builtin());
  return kind ? kind : search(*catalog.custom());
}

}  // namespace

void Catalog::SetBuiltin(Kinds kinds) { builtin_ = std::move(kinds); }

void Catalog::SetCustom(std::function<std::shared_ptr<const Kinds>()> current) { custom_ = std::move(current); }

KindPtr Catalog::Find(const api::ResourceId& id) const {
  return FindKind(*this,
                  [&](const api::Resource& resource) { return resource.id.name == id.name && resource.id == id; });
}

KindPtr Catalog::FindStored(std::string_view stored_as) const {
  return FindKind(*this, [&](const api::Resource& resource) { return resource.stored_as == stored_as; });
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

}  // namespace skiff::apiserver
