#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/resource.h"
#include "storage/store.h"

// Reads of a few stored objects among many, in the order of their keys, without authorization.
namespace skiff::apiserver {

// Those under the prefix for which the query holds.
std::vector<Bytes> ReadIndexed(const storage::Store& store, std::string prefix, const storage::IndexQuery& query);

// Those that pass a test. `index` names the test, which must be pure and quick.
std::vector<Bytes> ReadWhere(const storage::Store& store, const api::Resource& resource, std::string index,
                             std::function<bool(std::string_view object)> test);

}  // namespace skiff::apiserver
