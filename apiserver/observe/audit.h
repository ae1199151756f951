#pragma once

#include <string>

#include "apiserver/request/call.h"
#include "base/bytes.h"
#include "base/clock.h"

// Who made a write, and why.
namespace skiff::apiserver {

// The writer, as managedFields names it.
std::string ManagerName(const Call& call);

// The record that goes into the store with a write: a v1::HistoryItem with what the object itself cannot tell.
Bytes AuditRecord(const Call& call, Time now);

}  // namespace skiff::apiserver
