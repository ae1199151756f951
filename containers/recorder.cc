#include "containers/recorder.h"

#include <utility>

#include "api/object.h"
#include "base/log.h"
#include "base/text.h"
#include "client/typed.h"
#include "containers/engine/runtime.h"

namespace skiff::containers {

void Recorder::Add(const api::Resource& resource, const meta::v1::ObjectMeta& about, std::string_view field_path,
                   std::string_view type, std::string_view reason, std::string message) {
  constexpr size_t kMaxQueuedEvents = 1000;
  if (queue_.size() >= kMaxQueuedEvents) return;
  core::v1::Event& event = queue_.emplace_back();
  // A repeat has the same name, so nothing need be remembered to count it.
  const uint64_t digest = Fingerprint(fmt::format("{} {} {} {}", about.uid(), field_path, reason, message));
  event.mutable_metadata()->set_name(
      fmt::format("{}{}{:016x}", about.name().substr(0, 200), about.name().size() > 200 ? "" : ".", digest));
  event.mutable_metadata()->set_namespace_(about.namespace_().empty() ? "default" : about.namespace_());

  core::v1::ObjectReference& involved = *event.mutable_involved_object();
  involved.set_api_version(resource.id.ApiVersion());
  involved.set_kind(resource.type.kind);
  involved.set_namespace_(about.namespace_());
  involved.set_name(about.name());
  involved.set_uid(about.uid());
  involved.set_field_path(std::string(field_path));

  event.set_type(std::string(type));
  event.set_reason(std::string(reason));
  event.set_message(WellFormed(message.substr(0, 1024)));
  event.mutable_source()->set_component("kubelet");
  event.mutable_source()->set_host(kNodeName);
  event.set_count(1);
  *event.mutable_first_timestamp() = *event.mutable_last_timestamp() = api::Timestamp(clock_.Now());
  wake_.Notify();
}

void Recorder::Run() {
  while (!stopping_) {
    if (queue_.empty()) {
      wake_.Wait();
      continue;
    }
    const Result<> written = Write(queue_.front());
    if (!written.ok()) log::Debug("cannot record an event: {}", written.error().message);
    queue_.pop_front();
  }
}

void Recorder::Stop() {
  stopping_ = true;
  wake_.Notify();
}

Result<> Recorder::Write(const core::v1::Event& event) {
  const client::Typed<core::v1::Event> events(client_, event.metadata().namespace_());
  Result<core::v1::Event> earlier = events.Get(event.metadata().name());
  if (earlier.ok()) {
    earlier->set_count(earlier->count() + 1);
    *earlier->mutable_last_timestamp() = event.last_timestamp();
  }
  SKIFF_TRY(earlier.ok() ? events.Update(*earlier) : events.Create(event));
  return {};
}

}  // namespace skiff::containers
