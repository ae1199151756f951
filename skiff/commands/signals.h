#pragma once

#include <csignal>
#include <initializer_list>

#include "base/platform.h"

namespace skiff {

// Holds signals back from every thread started after this, so that one thread can wait for them.
class BlockedSignals {
 public:
  explicit BlockedSignals(std::initializer_list<int> signals = {SIGINT, SIGTERM, SIGHUP}) {
    sigemptyset(&blocked_);
    for (const int signal : signals) {
      // One that the parent had ignored, as nohup does, stays ignored.
      struct sigaction inherited{};
      sigaction(signal, nullptr, &inherited);
      if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) sigaddset(&blocked_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &blocked_, nullptr);
  }

  siginfo_t Wait() const { return platform::WaitForSignal(blocked_); }

 private:
  sigset_t blocked_{};
};

}  // namespace skiff
