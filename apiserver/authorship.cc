#include "apiserver/authorship.h"

#include "proto/control.pb.h"

namespace skiff::apiserver {

std::string ManagerName(const Call& call) {
  constexpr size_t kLongestManager = 128;
  std::string_view name = call.request.field_manager;
  if (name.empty()) name = Cut(call.agent, '/').first;
  return name.empty() ? "unknown" : WellFormed(name.substr(0, kLongestManager));
}

Bytes HistoryNote(const Call& call, Time now) {
  constexpr size_t kLongestReason = 1024;
  v1::HistoryItem note;
  note.set_time(FormatTime(now, 3));
  note.set_user(WellFormed(call.user.name));
  note.set_verb(std::string(client::VerbName(call.request.verb)));
  note.set_subresource(call.request.subresource);
  note.set_reason(WellFormed(std::string_view(call.request.reason).substr(0, kLongestReason)));
  note.set_manager(ManagerName(call));
  return Share(note.SerializeAsString());
}

}  // namespace skiff::apiserver
