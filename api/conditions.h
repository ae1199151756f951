#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <string>
#include <string_view>

#include "api/object.h"
#include "base/clock.h"

// For the conditions of any kind: each has a message of its own, with the same fields.
namespace skiff::api {

template <typename Condition>
using Conditions = google::protobuf::RepeatedPtrField<Condition>;

inline std::string_view TruthOf(bool holds) { return holds ? "True" : "False"; }

// Null if there is none.
template <typename Condition>
const Condition* FindCondition(const Conditions<Condition>& conditions, std::string_view type) {
  for (const Condition& condition : conditions) {
    if (condition.type() == type) return &condition;
  }
  return nullptr;
}

template <typename Condition>
bool Holds(const Conditions<Condition>& conditions, std::string_view type) {
  const Condition* condition = FindCondition(conditions, type);
  return condition != nullptr && condition->status() == "True";
}

template <typename Condition>
void RemoveCondition(Conditions<Condition>& conditions, std::string_view type) {
  for (auto at = conditions.begin(); at != conditions.end();) at = at->type() == type ? conditions.erase(at) : at + 1;
}

struct ConditionUpdate {
  std::string_view type;
  std::string_view status;
  std::string_view reason;
  std::string message;
};

// In place, or else at the end. The transition time moves only if the status does.
template <typename Condition>
Condition& SetCondition(Conditions<Condition>& conditions, const ConditionUpdate& update, Time now) {
  auto at = conditions.begin();
  while (at != conditions.end() && at->type() != update.type) ++at;
  Condition& condition = at != conditions.end() ? *at : *conditions.Add();
  if (condition.status() != update.status) *condition.mutable_last_transition_time() = Timestamp(now);
  condition.set_type(std::string(update.type));
  condition.set_status(std::string(update.status));
  condition.set_reason(std::string(update.reason));
  condition.set_message(update.message);
  return condition;
}

}  // namespace skiff::api
