#include "kubectl-lite/patching.h"

#include "base/text.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {

api::Json Nested(std::string_view path, api::Json value) {
  const std::vector<std::string_view> keys = Split(path, '.');
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    api::JsonObject outer;
    outer[*key] = std::move(value);
    value = std::move(outer);
  }
  return value;
}

Result<> PatchAndAnnounce(Session& session, const Object& object, client::BodyFormat format, const api::Json& patch,
                          std::string_view outcome) {
  client::Request request = object.AsTarget().For(client::Verb::kPatch);
  request.format = format;
  request.body = api::JsonText(patch);
  const Object patched{object.resource, SKIFF_TRY(session.Do(std::move(request))).object};
  return Announce(session, patched,
                  fmt::format("{}{}", outcome, *patched.bytes == *object.bytes ? " (no change)" : ""));
}

}  // namespace skiff::lite
