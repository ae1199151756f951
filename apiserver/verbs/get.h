#pragma once

#include "apiserver/registry/strategy.h"
#include "client/request.h"
#include "storage/store.h"

namespace skiff::apiserver {

// The answer that carries one stored object, in the kind's own version.
Result<client::Response> AnswerWith(const Kind& kind, const storage::RecordPtr& record);

Result<client::Response> GetObject(const storage::Store& store, const client::Request& request, const Kind& kind);

}  // namespace skiff::apiserver
