#pragma once

#include "apiserver/registry/cached_view.h"

namespace skiff::apiserver {

template <typename T>
using Derived [[deprecated("use CachedView")]] = CachedView<T>;

}  // namespace skiff::apiserver
