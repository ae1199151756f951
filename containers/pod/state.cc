#include "containers/pod/state.h"

#include <utility>

#include "base/text.h"
#include "client/event_recorder.h"

namespace skiff::containers {

void NodeState::Record(const api::Message& about, controllers::Event event, std::string field_path) const {
  constexpr size_t kMaxEventMessageBytes = 1024;
  core::v1::ObjectReference subject = client::ReferenceTo(about);
  subject.set_field_path(std::move(field_path));
  event.message = WellFormed(event.message.substr(0, kMaxEventMessageBytes));
  record(subject, event, clock.Now());
}

}  // namespace skiff::containers
