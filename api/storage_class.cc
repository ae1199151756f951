#include "api/storage_class.h"

#include "api/default_class.h"

namespace skiff::api {

std::string DefaultStorageClassName(std::span<const Bytes> classes) {
  return DefaultClassName(classes,
                          {kDefaultStorageClassAnnotation, "storageclass.beta.kubernetes.io/is-default-class"});
}

}  // namespace skiff::api
