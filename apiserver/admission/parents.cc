#include "apiserver/admission/parents.h"

#include <algorithm>
#include <utility>

#include "api/object.h"
#include "api/status.h"

namespace skiff::apiserver {

Result<> RequireParent(Change& change, std::string key, std::function<Error(bool missing)> refusal) {
  const storage::RecordPtr parent = change.registry.store().Get(key);
  if (!parent) return refusal(true);
  auto& met = change.call.admitted_to;
  auto first = std::ranges::find_if(met, [&](const auto& entry) { return entry.first == key; });
  if (first == met.end()) first = met.emplace(met.end(), key, api::MetaView(parent->value).uid());

  auto check = [&change, wanted = *first, refusal = std::move(refusal)]() -> Result<> {
    const storage::RecordPtr now = change.registry.store().Get(wanted.first);
    if (!now) return refusal(true);
    const api::MetaView metadata(now->value);
    if (metadata.terminating()) return refusal(false);
    if (metadata.uid() == wanted.second) return {};
    return api::Forbidden(
        change.resource.id, change.call.request.name,
        fmt::format("{} was deleted and created again while this request was admitted", wanted.first));
  };
  SKIFF_TRY(check());
  change.preconditions.push_back({std::move(check), std::move(key)});
  return {};
}

}  // namespace skiff::apiserver
