#include "apiserver/registry/last_written.h"

#include <algorithm>

#include "api/object.h"
#include "api/wire.h"

namespace skiff::apiserver {

Time LastWritten(std::string_view object) {
  using meta::v1::ObjectMeta;
  uint64_t latest = 0;
  const auto consider = [&](std::string_view time, uint64_t seconds_ahead = 0) {
    const uint64_t seconds = api::wire::Find(time, meta::v1::Time::kSecondsFieldNumber).integer - seconds_ahead;
    // A client may put any time in managedFields.
    if (seconds < static_cast<uint64_t>(kEndOfTime.time_since_epoch() / std::chrono::seconds(1))) {
      latest = std::max(latest, seconds);
    }
  };
  const std::string_view metadata = api::MetaView(object).bytes();
  api::wire::Reader reader(metadata);
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number == ObjectMeta::kCreationTimestampFieldNumber) {
      consider(field.bytes);
    } else if (field.number == ObjectMeta::kDeletionTimestampFieldNumber) {
      consider(field.bytes, api::wire::Find(metadata, ObjectMeta::kDeletionGracePeriodSecondsFieldNumber).integer);
    } else if (field.number == ObjectMeta::kManagedFieldsFieldNumber) {
      consider(api::wire::Find(field.bytes, meta::v1::ManagedFieldsEntry::kTimeFieldNumber).bytes);
    }
  }
  return Time(std::chrono::seconds(latest));
}

}  // namespace skiff::apiserver
