#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "api/codec.h"
#include "api/object.h"
#include "client/reflector.h"

namespace skiff::containers {

class [[deprecated("use client::Reflector")]] Follower : private client::Reflector::Handler {
 public:
  Follower(client::Client& client, api::ResourceId resource, std::function<void()> changed)
      : changed_(std::move(changed)), reflector_(client, {client::Verb::kWatch, std::move(resource)}, *this) {}
  ~Follower() override = default;

  bool synced() const { return synced_; }
  void Run() { reflector_.Run().value(); }
  void Stop() { reflector_.Stop(); }

 private:
  virtual void Clear() {}
  virtual void Apply(std::string_view /*object*/, bool /*deleted*/) {}

  Result<> OnList(std::span<const client::WatchEvent> objects, int64_t /*revision*/) override {
    Clear();
    synced_ = true;
    return OnEvents(objects);
  }

  Result<> OnEvents(std::span<const client::WatchEvent> events) override {
    for (const client::WatchEvent& event : events) {
      if (event.object) Apply(*event.object, event.type == client::EventType::kDeleted);
    }
    changed_();
    return {};
  }

  client::Reflector::Recovery OnError(const Error& /*error*/, bool /*opened*/) override {
    return client::Reflector::Recovery::kRelist;
  }

  const std::function<void()> changed_;
  client::Reflector reflector_;
  bool synced_ = false;
};

template <typename T>
class [[deprecated("use controllers::Cache")]] Mirror final : public Follower {
 public:
  using Objects = std::map<std::string, std::shared_ptr<const T>>;

  Mirror(client::Client& client, std::function<void()> changed)
      : Follower(client, api::ResourceOf<T>().id, std::move(changed)) {}

  const Objects& objects() const { return objects_; }

 private:
  void Clear() override { objects_.clear(); }

  void Apply(std::string_view object, bool deleted) override {
    const api::MetaView metadata(object);
    const std::string key = fmt::format("{}/{}", metadata.namespace_name(), metadata.name());
    objects_.erase(key);
    if (!deleted) objects_[key] = std::make_shared<const T>(api::Decode<T>(api::WithoutManagedFields(object)));
  }

  Objects objects_;
};

}  // namespace skiff::containers
