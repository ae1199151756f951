#include "apiserver/validation/empty_maps.h"

#include "api/status.h"
#include "api/text/yaml.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {

bool WasSentAsEmptyMap(const Change& change, std::string_view path) {
  using client::BodyFormat;
  const client::Request& request = change.call.request;
  if (request.format == BodyFormat::kWire || request.format == BodyFormat::kEnvelope ||
      request.body.find(path.substr(path.rfind('.') + 1)) == std::string::npos) {
    return false;
  }
  const bool yaml = request.format == BodyFormat::kYaml || request.format == BodyFormat::kApply;
  const Result<api::Json> sent = yaml ? api::ParseYamlBody(request.body) : api::ParseJson(request.body);
  const api::Json* map = sent.ok() ? api::Find(*sent, path) : nullptr;
  return map != nullptr && map->is_object() && map->get_object().empty();
}

Result<> ForbidEmptyMap(const Change& change, std::string_view path) {
  if (!WasSentAsEmptyMap(change, path)) return {};
  return api::Invalid(change.resource.id.group, change.resource.type.kind, api::MetadataOf(*change.object).name(),
                      {ForbiddenCause(std::string(path), "may not be updated, even to {}: leave it out")});
}

}  // namespace skiff::apiserver
