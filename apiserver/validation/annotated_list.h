#pragma once

#include <string>
#include <string_view>

#include "api/codec.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {

// Reads an annotation whose JSON stands for the member `name` of a Holder, as a pod's tolerations once did. The Holder
// is empty if there is no such annotation, or if that is reported as unreadable. `at` is the path of the annotations.
template <typename Holder>
Holder ReadAnnotatedList(const api::StringMap& annotations, std::string_view key, std::string_view name,
                         const FieldPath& at) {
  const auto decode = [&](std::string_view text) -> Result<std::string> {
    const api::Json list = SKIFF_TRY(api::ParseJson(text));
    return api::FromJson(api::TypeOf<Holder>(), api::JsonObject{{name, list}});
  };
  const std::string_view text = api::ValueOf(annotations, key);
  if (text.empty()) return {};
  const Result<std::string> holder = decode(text);
  if (holder.ok()) return api::Decode<Holder>(*holder);
  at.Invalid(key, holder.error().message);
  return {};
}

}  // namespace skiff::apiserver
