#pragma once

#include <map>
#include <span>
#include <string>

#include "controllers/runner/object.h"

namespace skiff::controllers {

// What a namespace that is being deleted still holds, kept up as its objects go.
struct NamespaceContents {
  explicit NamespaceContents(std::span<const Object* const> objects);

  // An object that changes is removed as it was, and added as it is.
  void Add(const Object& object);
  void Remove(const Object& object);

  bool empty() const { return staying_pods.empty() && staying_others.empty() && terminating.empty(); }

  // Those that have yet to be deleted.
  std::map<Key, const Object*> staying_pods;
  std::map<Key, const Object*> staying_others;
  // Counts of the others.
  int terminating_pods = 0;
  std::map<std::string, int> terminating;  // By "RESOURCE.GROUP".
  std::map<std::string, int> finalizers;
};

}  // namespace skiff::controllers
