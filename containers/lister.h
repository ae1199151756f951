#pragma once

#include <memory>
#include <vector>

#include "controllers/runner/cache.h"

namespace skiff::containers {

// Every T in the cache, decoded, so that it outlasts a wait.
template <typename T>
std::vector<std::shared_ptr<const T>> ListDecoded(const controllers::Cache& cache) {
  std::vector<std::shared_ptr<const T>> objects;
  for (const controllers::Object* object : cache.List<T>())
    objects.push_back(std::make_shared<const T>(object->Decode<T>()));
  return objects;
}

}  // namespace skiff::containers
