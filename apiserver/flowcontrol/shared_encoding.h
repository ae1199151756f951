#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace skiff::apiserver {

// The result of `encode`, which must depend only on the immutable `source` and on `form`. For as long as anyone holds
// it, others get the same bytes: so clients that are slow to read hold one copy between them. Thread-safe.
Bytes SharedEncoding(std::shared_ptr<const void> source, std::string_view form,
                     const std::function<std::string()>& encode);

}  // namespace skiff::apiserver
