#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "api/resource.h"
#include "base/clock.h"
#include "client/client.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::containers {

// Writes Events in the background, counting repeats. All calls are made on one loop.
class Recorder {
 public:
  Recorder(client::Client& client, const Clock& clock) : client_(client), clock_(clock) {}

  // `field_path` says which part of the object is meant, such as "spec.containers{web}".
  template <typename T>
  void Normal(const T& about, std::string_view reason, std::string message, std::string_view field_path = "") {
    Add(api::ResourceOf<T>(), about.metadata(), field_path, "Normal", reason, std::move(message));
  }

  template <typename T>
  void Warning(const T& about, std::string_view reason, std::string message, std::string_view field_path = "") {
    Add(api::ResourceOf<T>(), about.metadata(), field_path, "Warning", reason, std::move(message));
  }

  void Run();
  void Stop();

 private:
  void Add(const api::Resource& resource, const meta::v1::ObjectMeta& about, std::string_view field_path,
           std::string_view type, std::string_view reason, std::string message);
  Result<> Write(const core::v1::Event& event);

  client::Client& client_;
  const Clock& clock_;
  std::deque<core::v1::Event> queue_;
  Signal wake_;
  bool stopping_ = false;
};

}  // namespace skiff::containers
