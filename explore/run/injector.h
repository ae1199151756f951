#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "apiserver/observe/interceptor.h"
#include "explore/run/recorder.h"
#include "explore/run/settings.h"
#include "explore/run/watches.h"

namespace skiff::explore {

// Sees every request of the controller's, and injects a plan's crash, lost reply or refusal. Thread-safe.
class Injector : public apiserver::Interceptor {
 public:
  // The plan may be null.
  Injector(apiserver::Registry& registry, Recorder& recorder, Watches& watches, const Plan* plan, Narrator narrate)
      : registry_(registry), recorder_(recorder), watches_(watches), plan_(plan), narrate_(std::move(narrate)) {}

  Result<client::Response> Serve(apiserver::Call& call, const Perform& perform) override;
  Result<std::unique_ptr<client::Watch>> ServeWatch(apiserver::Call& call, const Open& open) override;

  bool struck() const { return struck_; }
  // The controller is to be killed. Until it has been, it gets no answer, and nothing that it asks is done.
  bool wants_crash() const { return crash_ == Crash::kWanted; }
  void ConfirmCrash() { crash_ = Crash::kOver; }

 private:
  enum class Crash { kNone, kWanted, kOver };

  Result<client::Response> Read(apiserver::Call& call, const Perform& perform);
  Result<client::Response> Write(apiserver::Call& call, const apiserver::Kind& kind, const Perform& perform);
  bool WouldStoreMoment(const apiserver::Call& call, const apiserver::Kind& kind);
  bool IsPolling(const client::Request& read);
  bool Strike();
  Error AwaitCrash() const;
  void Narrate(const client::Request& request, std::string_view outcome) const;

  apiserver::Registry& registry_;
  Recorder& recorder_;
  Watches& watches_;
  const Plan* const plan_;
  const Narrator narrate_;
  std::atomic<bool> struck_ = false;
  std::atomic<Crash> crash_ = Crash::kNone;

  std::mutex mutex_;
  std::map<std::string, int> reads_;  // How often each has been made since the last change.
  size_t changes_at_last_read_ = 0;
};

}  // namespace skiff::explore
