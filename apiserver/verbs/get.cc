#include "apiserver/verbs/get.h"

#include "api/status.h"
#include "apiserver/registry/keys.h"
#include "apiserver/verbs/selection.h"

namespace skiff::apiserver {

Result<client::Response> AnswerWith(const Kind& kind, const storage::RecordPtr& record) {
  client::Response response{.type = kind.resource.type, .revision = record->revision};
  response.object = SKIFF_TRY(kind.strategy->FromStored(ObjectIn(record)));
  return response;
}

Result<client::Response> GetObject(const storage::Store& store, const client::Request& request, const Kind& kind) {
  const storage::Revision at_least = SKIFF_TRY(ParseRevision(request.list.resource_version));
  SKIFF_TRY(CheckReached(store, at_least));
  const storage::RecordPtr record = store.Get(KeyOf(kind.resource, request.namespace_name, request.name));
  if (!record) return api::NotFound(request.resource, request.name);
  return AnswerWith(kind, record);
}

}  // namespace skiff::apiserver
