#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/json.h"
#include "api/resource.h"
#include "apiserver/request/call.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/result.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"
#include "storage/store.h"

namespace skiff::apiserver {

class Registry;

// One attempt to create, replace or remove an object, in the version that the client asked for.
struct Change {
  Registry& registry;
  Call& call;
  const api::Resource& resource;
  api::Message* object;     // Null for a removal.
  const api::Message* old;  // Null for a creation.
  // Set this where the change is right only so long as other objects stay as they were read, as when an address
  // is allocated. If they do not, the registry starts again.
  std::optional<storage::Guard> guard;
};

// What is particular to one kind. The registry does the rest: identity and timestamps, keeping the object and its
// status subresource apart, field ownership, finalizers. Calls come concurrently, and again after a conflict.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Runs on every incoming object, and again after admission has altered one.
  virtual void Default(api::Message& /*object*/) const {}
  // Drops what the kind does not know. Only a kind without a message needs to.
  virtual void Prune(api::Message& /*object*/, std::vector<std::string>& /*warnings*/) const {}
  // Sets what is the server's to set, such as the generation, a first status or an allocated address.
  virtual Result<> Prepare(Change& /*change*/) const { return {}; }
  // Every mistake, in the metadata too. Warnings go to change.call.
  virtual std::vector<Cause> Validate(const Change& change) const = 0;

  // For a resource that is a view of objects stored in another form.
  virtual Result<std::string> ToStored(std::string object) const { return object; }
  virtual Result<Bytes> FromStored(Bytes stored) const { return stored; }
  // Whether the object would be stored in another form today, so that even a write that changes nothing must be made.
  virtual bool StoredStale(std::string_view /*stored*/) const { return false; }

  // For a resource with a scale subresource. The registry fills in the Scale's metadata.
  virtual Result<autoscaling::v1::Scale> ReadScale(const api::Message& object) const;
  virtual Result<> WriteReplicas(api::Message& object, int32_t replicas) const;

  // How many seconds a deleted object lingers, given what the request asks for. Nothing for a kind whose objects
  // go at once.
  virtual std::optional<int64_t> GracePeriod(const api::Message& /*object*/, std::optional<int64_t> /*asked*/) const {
    return std::nullopt;
  }
  // Runs as an object is first asked to go, and may alter it, as by adding a finalizer.
  virtual void BeginDeletion(api::Message& /*object*/, Time /*now*/) const {}
  // Whether something other than metadata.finalizers keeps a deleted object.
  virtual bool Held(const api::Message& /*object*/) const { return false; }

  struct Traits {
    bool update_needs_version = false;
    bool create_on_update = false;
    bool delete_returns_object = false;
  };
  virtual Traits traits() const { return {}; }
};

// A resource as it is served.
struct Kind {
  api::Resource resource;
  std::shared_ptr<const Strategy> strategy;  // Null for a resource that stores nothing.
  api::Json openapi_schema;                  // A custom kind's, from its definition.
  std::string deprecation;                   // A warning for everyone who uses this version, if it has one.
};
using KindPtr = std::shared_ptr<const Kind>;

}  // namespace skiff::apiserver
