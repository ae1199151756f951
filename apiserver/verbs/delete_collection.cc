#include "apiserver/verbs/delete_collection.h"

#include <algorithm>

#include "api/object.h"
#include "apiserver/verbs/delete.h"
#include "apiserver/verbs/list.h"

namespace skiff::apiserver {

Result<client::Response> DeleteCollection(Registry& registry, Call& call, const Kind& kind) {
  const storage::Revision began = registry.store().revision();
  client::Response listed = SKIFF_TRY(ListObjects(registry.store(), call.request, kind));
  Result<> first_failure;
  constexpr size_t kDeletionsPerSync = 64;
  ForEachConcurrently(listed.items.size(), kDeletionsPerSync, [&](size_t index) {
    Call one{call.user, call.request, call.agent, {}, call.skips_webhooks, /*of_collection=*/true};
    one.planned_at = began;
    one.request.verb = client::Verb::kDelete;
    one.request.name = api::MetaView(*listed.items[index]).name();
    const Result<client::Response> deleted = DeleteObject(registry, one, kind);
    for (std::string& warning : one.warnings) call.Warn(std::move(warning));
    if (deleted.ok()) {
      listed.revision = std::max(listed.revision, deleted->revision);
    } else if (first_failure.ok() && !deleted.Is(Reason::kNotFound)) {
      first_failure = deleted.error();
    }
  });
  SKIFF_TRY(first_failure);
  return listed;
}

}  // namespace skiff::apiserver
