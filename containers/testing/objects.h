#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "api/codec.h"
#include "containers/pod/references.h"

namespace skiff::containers {

template <typename T>
T FromYaml(std::string_view text) {
  return api::Decode<T>(api::FromYamlText(api::TypeOf<T>(), text).value());
}

template <typename T>
std::shared_ptr<const T> SharedFromYaml(std::string_view text) {
  return std::make_shared<const T>(FromYaml<T>(text));
}

// Serves these by name, as ConfigMaps and as Secrets.
inline DataReader ReaderOf(std::map<std::string, KeyValues> objects) {
  return [objects = std::move(objects)](DataKind /*kind*/, const std::string& name) -> Result<KeyValues> {
    if (!objects.contains(name)) return Fail(Reason::kNotFound, "not found");
    return objects.at(name);
  };
}

}  // namespace skiff::containers
