#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "client/event_recorder.h"
#include "client/typed.h"
#include "containers/engine/runtime.h"

namespace skiff::containers {

class [[deprecated("use client::EventRecorder")]] Recorder {
 public:
  Recorder(client::Client& client, const Clock& clock) : client_(client), clock_(clock) {}

  template <typename T>
  void Normal(const T& about, std::string_view reason, std::string message, std::string_view field_path = "") {
    Add({client::ReferenceTo(about), false, std::string(reason), std::move(message)}, field_path);
  }

  template <typename T>
  void Warning(const T& about, std::string_view reason, std::string message, std::string_view field_path = "") {
    Add({client::ReferenceTo(about), true, std::string(reason), std::move(message)}, field_path);
  }

  void Add(client::Occurrence occurrence, std::string_view field_path) {
    occurrence.subject.set_field_path(std::string(field_path));
    occurrence.message = WellFormed(occurrence.message.substr(0, 1024));
    occurrence.time = clock_.Now();
    if (queue_.size() < 1000) queue_.push_back(std::move(occurrence));
    wake_.Notify();
  }

  void Run() {
    const auto find = [this](std::string_view space, std::string_view name) {
      const auto stored = client::Typed<core::v1::Event>(client_, std::string(space)).Get(std::string(name));
      return stored.ok() ? std::optional(*stored) : std::nullopt;
    };
    client::EventRecorder recorder({"kubelet", kNodeName, client::NameByContent, find});
    for (; !stopping_; wake_.Wait()) {
      for (client::Request& write : recorder.Record(std::exchange(queue_, {})))
        std::ignore = client_.Do(std::move(write));
    }
  }

  void Stop() {
    stopping_ = true;
    wake_.Notify();
  }

 private:
  client::Client& client_;
  const Clock& clock_;
  std::vector<client::Occurrence> queue_;
  Signal wake_;
  bool stopping_ = false;
};

}  // namespace skiff::containers
