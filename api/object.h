#pragma once

#include <google/protobuf/map.h>

#include <optional>
#include <string>
#include <string_view>

#include "api/type.h"
#include "base/clock.h"
#include "proto/meta/v1/meta.pb.h"

// What is true of every object, whatever its kind.
namespace skiff::api {

using StringMap = google::protobuf::Map<std::string, std::string>;

// An object's metadata, read from its bytes on demand.
class MetaView {
 public:
  explicit MetaView(std::string_view object);

  std::string_view bytes() const { return bytes_; }
  std::string_view name() const;
  std::string_view namespace_name() const;
  std::string_view uid() const;
  std::string_view resource_version() const;
  bool terminating() const;
  std::optional<std::string_view> Label(std::string_view key) const;
  meta::v1::ObjectMeta Decode() const;

 private:
  std::string_view bytes_;
};

const meta::v1::ObjectMeta& MetadataOf(const Message& object);
meta::v1::ObjectMeta& MutableMetadataOf(Message& object);

std::string WithMetadata(std::string_view object, const meta::v1::ObjectMeta& metadata);
// Revision 0 removes the resourceVersion.
std::string WithResourceVersion(std::string_view object, int64_t revision);
// As if it had been created at that time, with that UID. An empty UID and the epoch remove them.
std::string WithIdentity(std::string_view object, std::string_view uid, Time created);
std::string WithoutManagedFields(std::string_view object);
// The object with the status of `source`, or with none if that is empty.
std::string WithStatusOf(const Type& type, std::string_view object, std::string_view source);

// The owner that is the object's controller, or null.
const meta::v1::OwnerReference* ControllerOf(const meta::v1::ObjectMeta& metadata);

// A label's or annotation's value. Empty if there is none.
std::string_view ValueOf(const StringMap& map, std::string_view key);

// To the second, as the API keeps it.
meta::v1::Time Timestamp(Time time);
// Times too far off for a Time to hold come back as the nearest that it can.
Time TimeOf(const meta::v1::Time& timestamp);

}  // namespace skiff::api
