#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "base/clock.h"
#include "client/request.h"
#include "controllers/runner/object.h"

// What a controller decides. It writes nothing itself: the runner carries out its plan.
namespace skiff::controllers {

// An Event about the object that is being reconciled.
struct Event {
  enum class Type { kNormal, kWarning };

  Type type = Type::kNormal;
  std::string reason;
  std::string message;
  // The message goes on with the name of the object that was written, which the server may have made up.
  bool ends_in_name = false;
};

inline Event NormalEvent(std::string reason, std::string message) {
  return {Event::Type::kNormal, std::move(reason), std::move(message)};
}
inline Event WarningEvent(std::string reason, std::string message) {
  return {Event::Type::kWarning, std::move(reason), std::move(message)};
}

struct Action {
  client::Request request;     // With the reason for it.
  std::optional<Event> event;  // Recorded if the request succeeds.

  Action WithEvent(Event success) && { return {std::move(request), std::move(success)}; }
};

struct Plan {
  // One after another, as long as all goes well. The actions within a stage run concurrently.
  std::vector<std::vector<Action>> stages;
  std::vector<Event> events;
  // When to look again even if nothing changes.
  std::optional<Time> again_at;
  // What to do instead of the remaining stages, given the first action that failed.
  std::function<Plan(const Action& failed, const Error& error)> on_failure;

  void Then(Action action) { stages.emplace_back().push_back(std::move(action)); }
  void Then(std::vector<Action> actions) {
    if (!actions.empty()) stages.push_back(std::move(actions));
  }
};

inline Plan PlanOf(Action action) {
  Plan plan;
  plan.Then(std::move(action));
  return plan;
}

// Whether a write failed only because someone else got there first, which is not worth reporting.
bool IsRace(const Error& error);

// Updates carry the object's resourceVersion, so they hold only if it is still as the controller saw it.
Action Create(const api::Message& object, std::string reason);
Action Update(const api::Message& object, std::string reason, std::string subresource = "");
inline Action UpdateStatus(const api::Message& object, std::string reason) {
  return Update(object, std::move(reason), "status");
}

// For objects of any kind. Each holds only for the object with this UID, and the patches for this version of it.
Action Delete(const Object& object, std::string reason);
Action DeleteUnlessChanged(const Object& object, std::string reason);
Action SetOwners(const Object& object, const std::vector<meta::v1::OwnerReference>& owners, std::string reason);
Action RemoveOwner(const Object& object, std::string_view uid, std::string reason);
Action RemoveFinalizer(const Object& object, std::string_view finalizer, std::string reason);
Action Delete(const api::Message& object, std::string reason);

meta::v1::OwnerReference ControlledBy(const api::Message& owner);
std::vector<meta::v1::OwnerReference> OwnersOf(const Object& object);

// "1 pod", "3 pods".
std::string Count(int64_t number, std::string_view noun);

}  // namespace skiff::controllers
