#include "api/patch/patch.h"

namespace skiff::api {
namespace {

void MergePatchInto(Json& target, const Json& patch) {
  if (!patch.is_object()) {
    target = patch;
    return;
  }
  JsonObject& object = target.is_object() ? target.get_object() : target.emplace_object();
  for (const auto& member : patch.get_object()) {
    if (member.value().is_null()) {
      object.erase(member.key());
    } else {
      MergePatchInto(object[member.key()], member.value());
    }
  }
}

}  // namespace

Json ApplyMergePatch(Json document, const Json& patch) {
  MergePatchInto(document, patch);
  return document;
}

}  // namespace skiff::api
