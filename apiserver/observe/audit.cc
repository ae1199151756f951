#include "apiserver/observe/audit.h"

#include <algorithm>

#include "api/managed/manager_name.h"
#include "proto/control.pb.h"

namespace skiff::apiserver {

std::string ManagerName(const Call& call) {
  std::string_view given = call.request.field_manager;
  if (given.empty()) given = Cut(call.agent, '/').first;
  std::string name = WellFormed(given);
  std::erase_if(name, api::IsBarredFromManagerName);
  size_t size = std::min(name.size(), api::kMaxManagerBytes);
  while (size < name.size() && (name[size] & 0xc0) == 0x80) --size;  // Whole characters only.
  name.resize(size);
  return name.empty() ? "unknown" : name;
}

Bytes AuditRecord(const Call& call, Time now) {
  constexpr size_t kMaxReasonLength = 1024;
  v1::HistoryItem audit;
  audit.set_time(FormatTime(now, 3));
  audit.set_user(WellFormed(call.user.name));
  audit.set_verb(std::string(client::VerbName(call.request.verb)));
  audit.set_subresource(call.request.subresource);
  audit.set_reason(WellFormed(std::string_view(call.request.reason).substr(0, kMaxReasonLength)));
  // The verb does not tell an apply from any other patch.
  const bool applies = call.request.verb == client::Verb::kPatch && call.request.format == client::BodyFormat::kApply;
  if (applies && audit.reason().empty()) audit.set_reason("server-side apply");
  audit.set_manager(ManagerName(call));
  return Share(audit.SerializeAsString());
}

}  // namespace skiff::apiserver
