#pragma once

#include "apiserver/registry/strategy.h"
#include "client/request.h"
#include "storage/store.h"

namespace skiff::apiserver {

// All pages of one list show the collection as it was at the first.
Result<client::Response> ListObjects(const storage::Store& store, const client::Request& request, const Kind& kind);

}  // namespace skiff::apiserver
