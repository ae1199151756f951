#include "apiserver/verbs/pod_log.h"

#include <algorithm>

#include "api/codec.h"
#include "api/sim/simulation.h"
#include "api/status.h"
#include "apiserver/registry/keys.h"
#include "client/node_agent.h"

namespace skiff::apiserver {
namespace {

Result<std::string> ChooseContainer(const core::v1::Pod& pod, const std::string& wanted) {
  std::vector<std::string> names;
  for (const auto& container : pod.spec().containers()) names.push_back(container.name());
  if (wanted.empty() && names.size() == 1) return names[0];
  for (const auto& container : pod.spec().init_containers()) names.push_back(container.name());
  for (const auto& container : pod.spec().ephemeral_containers())
    names.push_back(container.ephemeral_container_common().name());
  if (Contains(names, wanted)) return wanted;
  const std::string& name = pod.metadata().name();
  if (!wanted.empty()) return Fail(Reason::kBadRequest, "container {} is not valid for pod {}", wanted, name);
  return Fail(Reason::kBadRequest, "a container name must be specified for pod {}, choose one of: [{}]", name,
              fmt::join(names, " "));
}

// Tells the pod's story again after each change to it, and passes on the lines that are new.
class SimulatedLogStream : public client::LogStream {
 public:
  SimulatedLogStream(storage::Store& store, const storage::RecordPtr& pod, const client::LogOptions& options)
      : key_(pod->key), options_(options), changes_(store.Watch(key_, store.revision())) {
    std::vector<std::string> lines = UntoldLines(*pod);
    const auto wanted = static_cast<size_t>(options.tail_lines.value_or(INT64_MAX));
    for (size_t i = lines.size() - std::min(wanted, lines.size()); i < lines.size(); ++i) unread_ += lines[i];
  }

  Result<std::string> Read() override {
    while (unread_.empty() && options_.follow) {
      const Result<std::vector<storage::Event>> changes = changes_->Next(kNever);
      if (changes.Is(Reason::kServiceUnavailable)) break;  // Cancelled.
      if (!changes.ok()) return Within("the log fell behind", changes.error());
      for (const storage::Event& change : *changes) {
        if (change.key() != key_) continue;
        options_.follow &= change.after != nullptr;
        if (!options_.follow) break;
        for (const std::string& line : UntoldLines(*change.after)) unread_ += line;
      }
    }
    return std::exchange(unread_, {});
  }

  void Cancel() override { changes_->Cancel(); }

 private:
  std::vector<std::string> UntoldLines(const storage::Record& record) {
    const auto pod = api::Decode<core::v1::Pod>(record.value);
    options_.follow &= pod.status().phase() != "Succeeded" && pod.status().phase() != "Failed";
    const std::string story = api::SimulatedLog(pod, options_.timestamps);
    std::vector<std::string> lines;
    std::vector<std::string> untold;
    for (const std::string_view line : Split(story, '\n')) {
      if (line.empty()) continue;
      lines.push_back(fmt::format("{}\n", line));
      if (!Contains(told_, lines.back())) untold.push_back(lines.back());
    }
    told_ = std::move(lines);
    return untold;
  }

  const std::string key_;
  client::LogOptions options_;
  const std::unique_ptr<storage::Cursor> changes_;
  std::vector<std::string> told_;
  std::string unread_;
};

}  // namespace

Result<std::unique_ptr<client::LogStream>> OpenPodLog(Registry& registry, const std::string& namespace_name,
                                                      const std::string& name, client::LogOptions options) {
  const api::Resource& pods = api::ResourceOf<core::v1::Pod>();
  const storage::RecordPtr record = registry.store().Get(KeyOf(pods, namespace_name, name));
  if (!record) return api::NotFound(pods.id, name);
  if (options.tail_lines.value_or(0) < 0) return Fail(Reason::kBadRequest, "tailLines may not be negative");
  const auto pod = api::Decode<core::v1::Pod>(record->value);
  options.container = SKIFF_TRY(ChooseContainer(pod, options.container));
  if (client::NodeAgent* agent = registry.options().node_agent) return agent->OpenLog(pod, options);
  return std::make_unique<SimulatedLogStream>(registry.store(), record, options);
}

}  // namespace skiff::apiserver
