#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

#include "client/client.h"

namespace skiff::client {

// Lists a collection and then watches it, until it is stopped. For the fibers of one loop.
class Reflector {
 public:
  enum class Recovery {
    kResume,  // From the last event delivered, or with a new list if that has left the history.
    kRelist,
    kGiveUp,
  };

  // Called on the fiber of Run, which between two calls waits for nothing but the server or a back-off. An error that
  // a call returns ends the watch like any other.
  class Handler {
   public:
    virtual ~Handler() = default;

    // The whole collection as of one revision.
    virtual Result<> OnList(std::span<const WatchEvent> objects, int64_t revision) = 0;
    // What happened next, bookmarks included.
    virtual Result<> OnEvents(std::span<const WatchEvent> events) = 0;
    // The watch has ended or, unless `opened`, was refused.
    virtual Recovery OnError(const Error& error, bool opened) = 0;
  };

  // A request with a resourceVersion starts from there, without a list. The back-off is in real time, like every
  // network timeout, and doubles up to a second while nothing gets through.
  Reflector(Client& client, Request request, Handler& handler,
            std::chrono::milliseconds initial_back_off = std::chrono::milliseconds(1));

  // Returns once Stop has been called, or with the error that the handler gave up on.
  Result<> Run();
  void Stop();

 private:
  Result<> ListAndWatch();
  Result<> ReceiveList();
  Result<> Deliver(std::span<const WatchEvent> events);
  void Reached(int64_t revision);

  Client& client_;
  Request request_;  // Its resourceVersion is where to resume.
  Handler& handler_;
  const std::chrono::milliseconds initial_back_off_;
  std::chrono::milliseconds back_off_;
  std::unique_ptr<Watch> watch_;
  Signal stop_;
  bool stopped_ = false;
};

}  // namespace skiff::client
