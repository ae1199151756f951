#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

using Kinds = std::vector<KindPtr>;

// The resources that are served. Thread-safe once set up.
class Catalog {
 public:
  void SetBuiltin(Kinds kinds);
  // `current` gives the kinds that definitions add, and the same pointer for as long as those stay the same.
  void SetCustom(std::function<std::shared_ptr<const Kinds>()> current);
  // Spares look-ups a walk through those: `serving` gives the ones of one collection, in their order.
  void SetCustomIndex(std::function<Kinds(std::string_view stored_as)> serving);

  // Null if it is not served.
  KindPtr Find(const api::ResourceId& id) const;
  // The first kind that serves a collection. Null if none does.
  KindPtr FindStored(std::string_view stored_as) const;
  // All that do.
  Kinds Serving(std::string_view stored_as) const;

  const Kinds& builtin() const { return builtin_; }
  std::shared_ptr<const Kinds> custom() const;
  // The built-in kinds, then the custom ones.
  Kinds All() const;
  std::vector<api::Resource> Resources() const;

 private:
  Kinds CustomServing(std::string_view stored_as) const;

  Kinds builtin_;
  std::function<std::shared_ptr<const Kinds>()> custom_;
  std::function<Kinds(std::string_view)> custom_index_;
};

}  // namespace skiff::apiserver
