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
  // Set this where the change is right only so long as a whole collection stays as it was read. If it does not, the
  // registry starts again.
  std::optional<storage::Guard> guard;
  // What must hold as the change commits. kConflict makes the registry start again, and any other error is the answer.
  std::vector<storage::Precondition> preconditions;
};

// The object that the change would store. Null for a removal, or an object of another kind.
template <typename T>
T* WrittenAs(const Change& change) {
  return change.resource.type.prototype == &T::default_instance() ? static_cast<T*>(change.object) : nullptr;
}

// What is particular to one kind. The registry does the rest: identity and timestamps, keeping the object and its
// status subresource apart, field ownership, finalizers. Calls come concurrently, and again after a conflict.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Runs on every incoming object, and again after admission has altered one.
  virtual void Default(api::Message& /*object*/) const {}
  // Drops what the kind does not know. Only a kind without a message needs to.
  virtual void Prune(api::Message& /*object*/, std::vector<std::string>& /*warnings*/) const {}
  // The same for the result of an apply, which keeps its nulls for validation to refuse.
  virtual void PruneApplied(api::Message& object, std::vector<std::string>& warnings) const { Prune(object, warnings); }
  // Sets what is the server's to set, such as the generation, a first status or an allocated address.
  virtual Result<> Prepare(Change& /*change*/) const { return {}; }
  // Every mistake, in the metadata too. Warnings go to change.call.
  virtual std::vector<Cause> Validate(const Change& change) const = 0;

  // For a resource that is a view of objects stored in another form.
  virtual Result<std::string> ToStored(std::string object) const { return object; }
  virtual Result<Bytes> FromStored(Bytes stored) const { return stored; }
  // Whether the object would be stored in another form today, so that even a write that changes nothing must be made.
  virtual bool StoredStale(std::string_view /*stored*/) const { return false; }

  // For a resource with a scale subresource. The registry fills in the Scale's metadata. It has no spec if the
  // object does not say how many replicas it wants.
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

  // The canonical bytes of an object sent as protobuf. Only a kind that is `typed_in_kubernetes` needs its own.
  virtual Result<std::string> DecodeEnvelope(const api::Type& type, std::string_view body) const;
  // For a kind whose objects report on another, as an Event does: that one's UID.
  virtual std::optional<std::string_view> InvolvedUid(std::string_view /*stored*/) const { return std::nullopt; }

  struct Traits {
    bool update_needs_version = false;
    bool create_on_update = false;
    bool delete_returns_object = false;
    bool orphans_by_default = false;   // Where a deletion names no propagation policy.
    bool create_with_status = false;   // A creation may set the status, although that is a subresource.
    bool status_keeps_labels = false;  // A write to the status cannot change them.
    bool is_namespace = false;         // To authorization and admission, an object lies within itself.
    bool skips_webhooks = false;       // No admission webhook sees its objects.
    bool confidential = false;         // The history withholds its values.
    // It has no message here but a type in Kubernetes, so it takes strategic patches and bodies that omit their kind.
    bool typed_in_kubernetes = false;
  };
  virtual Traits traits() const { return {}; }

  struct SubresourceTraits {
    bool streams_log = false;
    bool connects = false;  // To the node, as exec does.
    // The request creates an object that stands for a change to this one, as a Binding does. Webhooks see that object,
    // and nobody comes to own the fields that change.
    bool creates = false;
    bool admitted_as_update = false;  // Webhooks on the object itself are called for it.
    bool writes_status_too = false;
  };
  virtual SubresourceTraits subresource_traits(std::string_view /*name*/) const { return {}; }
  // For a subresource that `creates`: from the changed object to the created one, and back.
  virtual api::Json ReadCreated(const api::Message& /*object*/) const { return {}; }
  virtual void WriteCreated(api::Message& /*object*/, const api::Json& /*created*/) const {}
};

// A resource as it is served.
struct Kind {
  api::Resource resource;
  std::shared_ptr<const Strategy> strategy;  // Null for a resource that stores nothing.
  api::Json openapi_schema;                  // A custom kind's, from its definition.
  std::string deprecation;                   // A warning for everyone who uses this version, if it has one.
  bool json_only = false;                    // Its message is not Kubernetes' on the wire.

  // The strategy's, or the defaults without one.
  Strategy::Traits traits() const { return strategy ? strategy->traits() : Strategy::Traits(); }
  Strategy::SubresourceTraits subresource_traits(std::string_view name) const {
    return strategy ? strategy->subresource_traits(name) : Strategy::SubresourceTraits();
  }
};
using KindPtr = std::shared_ptr<const Kind>;

}  // namespace skiff::apiserver
