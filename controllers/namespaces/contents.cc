#include "controllers/namespaces/contents.h"

#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

void CountTerminating(NamespaceContents& contents, const Object& object, int sign) {
  const auto count = [sign](std::map<std::string, int>& counts, const std::string& name) {
    if ((counts[name] += sign) == 0) counts.erase(name);
  };
  if (object.Is<core::v1::Pod>()) contents.terminating_pods += sign;
  count(contents.terminating, object.resource->id.name + "." + object.resource->id.group);
  const meta::v1::ObjectMeta metadata = object.meta().Decode();
  for (const std::string& finalizer : metadata.finalizers()) count(contents.finalizers, finalizer);
}

}  // namespace

NamespaceContents::NamespaceContents(std::span<const Object* const> objects) {
  for (const Object* object : objects) Add(*object);
}

void NamespaceContents::Add(const Object& object) {
  if (object.terminating) return CountTerminating(*this, object, 1);
  (object.Is<core::v1::Pod>() ? staying_pods : staying_others).emplace(object.key(), &object);
}

void NamespaceContents::Remove(const Object& object) {
  if (object.terminating) return CountTerminating(*this, object, -1);
  (object.Is<core::v1::Pod>() ? staying_pods : staying_others).erase(object.key());
}

}  // namespace skiff::controllers
