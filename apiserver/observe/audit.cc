#include "apiserver/observe/audit.h"

#include "proto/control.pb.h"

namespace skiff::apiserver {

std::string ManagerName(const Call& call) {
  constexpr size_t kMaxManagerLength = 128;
  std::string_view name = call.request.field_manager;
  if (name.empty()) name = Cut(call.agent, '/').first;
  return name.empty() ? "unknown" : WellFormed(name.substr(0, kMaxManagerLength));
}

Bytes AuditRecord(const Call& call, Time now) {
  constexpr size_t kMaxReasonLength = 1024;
  v1::HistoryItem audit;
  audit.set_time(FormatTime(now, 3));
  audit.set_user(WellFormed(call.user.name));
  audit.set_verb(std::string(client::VerbName(call.request.verb)));
  audit.set_subresource(call.request.subresource);
  audit.set_reason(WellFormed(std::string_view(call.request.reason).substr(0, kMaxReasonLength)));
  audit.set_manager(ManagerName(call));
  return Share(audit.SerializeAsString());
}

}  // namespace skiff::apiserver
