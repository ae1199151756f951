#include "e2e/crash/testing/witness.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.h"

namespace skiff::crash {
namespace {

constexpr std::chrono::milliseconds kWitnessPace(20);
constexpr const char* kClosingName = "closing";

}  // namespace

Witness::Witness(std::vector<Server*> servers) : servers_(std::move(servers)) {
  const api::Json opening = *servers_[0]->api().Fetch(ConfigMapCreation("opening"));
  position_ = *ParseInteger(api::TextAt(opening, "metadata.resourceVersion"));
  seen_ = acknowledged_ = Listed(*servers_[0], kConfigMaps, "metadata.resourceVersion");
  writer_.Spawn(loop_, [this] { Write(); });
  watcher_.Spawn(loop_, [this] { Follow(); });
}

void Witness::Write() {
  for (size_t turn = 0; writing_; ++turn) {
    const std::string name = fmt::format("witness-{}", turn);
    const Result<api::Json> created = servers_[turn % servers_.size()]->api().Fetch(ConfigMapCreation(name));
    if (created.ok()) acknowledged_[name] = api::TextAt(*created, "metadata.resourceVersion");
    SleepUntil(After(kWitnessPace));
  }
}

void Witness::Follow() {
  for (size_t turn = 0; watching_; ++turn) {
    client::Request request{client::Verb::kWatch, kConfigMaps, "default"};
    request.list.resource_version = std::to_string(position_);
    const auto watch = servers_[turn % servers_.size()]->api().OpenWatch(request);
    while (watch.ok() && watching_) {
      const auto line = (*watch)->ReadLine(After(kWitnessPace));
      if (line.Is(Reason::kTimeout)) continue;
      if (!line.ok() || !*line) break;
      Record(*api::ParseJson(**line));
    }
    SleepUntil(After(kWitnessPace));
  }
}

void Witness::Record(const api::Json& event) {
  const std::string name(api::TextAt(event, "object.metadata.name"));
  const int64_t version = ParseInteger(api::TextAt(event, "object.metadata.resourceVersion")).value_or(0);
  if (version <= position_)
    faults_.push_back(fmt::format("after {} the watch sent {}", position_, api::JsonText(event)));
  if (version <= position_ || name == kClosingName) watching_ = false;
  position_ = version;
  seen_[name] = std::to_string(version);
}

std::vector<std::string> Witness::Testify() {
  writing_ = false;
  writer_.Join();
  const Result<api::Json> closing = Insist(*servers_[0], ConfigMapCreation(kClosingName));
  if (!closing.Is(Reason::kAlreadyExists)) closing.value();
  watcher_.Join();
  for (Server* server : servers_) {
    const std::map<std::string, std::string> kept = Listed(*server, kConfigMaps, "metadata.resourceVersion");
    if (!std::includes(kept.begin(), kept.end(), acknowledged_.begin(), acknowledged_.end())) {
      faults_.emplace_back("an acknowledged write is lost");
    }
    if (kept != seen_) faults_.push_back(fmt::format("the watch saw {} of {} writes", seen_.size(), kept.size()));
  }
  return faults_;
}

}  // namespace skiff::crash
