#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "api/codec.h"
#include "api/object.h"
#include "client/client.h"

namespace skiff::containers {

// Lists a resource and then watches it, on a fiber, until it is stopped. All calls are made on that fiber's loop.
class Follower {
 public:
  Follower(client::Client& client, api::ResourceId resource, std::function<void()> changed);
  virtual ~Follower() = default;

  // Whether the first list has come.
  bool synced() const { return synced_; }

  void Run();
  void Stop();

 private:
  virtual void Clear() {}
  virtual void Apply(std::string_view /*object*/, bool /*deleted*/) {}

  Result<> ListAndWatch();

  client::Client& client_;
  const api::ResourceId resource_;
  const std::function<void()> changed_;
  std::unique_ptr<client::Watch> watch_;
  Signal stopped_;
  bool stopping_ = false;
  bool synced_ = false;
};

// A follower that keeps the objects. The map may change whenever the reader waits.
template <typename T>
class Mirror final : public Follower {
 public:
  using Objects = std::map<std::string, std::shared_ptr<const T>>;  // By "namespace/name".

  Mirror(client::Client& client, std::function<void()> changed)
      : Follower(client, api::ResourceOf<T>().id, std::move(changed)) {}

  const Objects& objects() const { return objects_; }

 private:
  void Clear() override { objects_.clear(); }

  void Apply(std::string_view object, bool deleted) override {
    const api::MetaView metadata(object);
    const std::string key = fmt::format("{}/{}", metadata.namespace_name(), metadata.name());
    if (deleted) {
      objects_.erase(key);
    } else {
      objects_[key] = std::make_shared<const T>(api::Decode<T>(api::WithoutManagedFields(object)));
    }
  }

  Objects objects_;
};

}  // namespace skiff::containers
