#include "containers/mirror.h"

#include <vector>

#include "base/log.h"

namespace skiff::containers {

Follower::Follower(client::Client& client, api::ResourceId resource, std::function<void()> changed)
    : client_(client), resource_(std::move(resource)), changed_(std::move(changed)) {}

void Follower::Run() {
  while (!stopping_) {
    const Result<> outcome = ListAndWatch();
    watch_ = nullptr;
    if (outcome.ok() || stopping_) continue;
    log::Info("the node lost its watch on {}: {}", resource_.name, outcome.error().message);
    stopped_.Wait(After(std::chrono::milliseconds(250)));
  }
}

void Follower::Stop() {
  stopping_ = true;
  stopped_.Notify();
  if (watch_) watch_->Cancel();
}

Result<> Follower::ListAndWatch() {
  const client::Response listed = SKIFF_TRY(client_.Do({.verb = client::Verb::kList, .resource = resource_}));
  Clear();
  for (const Bytes& item : listed.items) Apply(*item, /*deleted=*/false);
  synced_ = true;
  changed_();

  client::Request request{.verb = client::Verb::kWatch, .resource = resource_};
  request.list.resource_version = std::to_string(listed.revision);
  watch_ = SKIFF_TRY(client_.OpenWatch(std::move(request)));
  while (!stopping_) {
    const std::vector<client::WatchEvent> events = SKIFF_TRY(watch_->Next(kNever));
    for (const client::WatchEvent& event : events) {
      if (event.object) Apply(*event.object, event.type == client::EventType::kDeleted);
    }
    changed_();
  }
  return {};
}

}  // namespace skiff::containers
