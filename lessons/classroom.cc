#include "lessons/classroom.h"

#include <algorithm>

#include "api/object.h"
#include "base/log.h"
#include "client/typed.h"
#include "lessons/action.h"
#include "lessons/hold.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::lessons {
namespace {

using namespace std::chrono_literals;

Result<> CheckControllersNamed(const Lesson& lesson, const api::JsonArray& actions, const std::string& path,
                               const v1::ControlState& state) {
  for (size_t i = 0; i < actions.size(); ++i) {
    for (const char* verb : {"pause", "resume", "step"}) {
      const std::string_view name = api::TextAt(actions[i], verb);
      const auto named = [&](const v1::ControllerState& controller) { return controller.name() == name; };
      if (name.empty() || HasVariable(name) || std::ranges::any_of(state.controllers(), named)) continue;
      return Fail(Reason::kConflict, "{}: the cluster runs no controller \"{}\"",
                  lesson.PlaceOf(fmt::format("{}[{}].{}", path, i, verb)), name);
    }
  }
  return {};
}

}  // namespace

Result<> MakeWayFor(const Lesson& lesson, client::Client& client, client::Controls& controls) {
  v1::ControlState state = SKIFF_TRY(controls.State());
  if (lesson.needs_fixes && !state.fixes()) {
    return Fail(Reason::kConflict, "this lesson relies on skiff's fixes, and the cluster runs with --fixes off");
  }
  for (size_t i = 0; i < lesson.steps.size(); ++i) {
    SKIFF_TRY(CheckControllersNamed(lesson, lesson.steps[i].prepare, fmt::format("steps[{}].prepare", i), state));
    SKIFF_TRY(CheckControllersNamed(lesson, lesson.steps[i].actions, fmt::format("steps[{}].do", i), state));
  }

  const Records records = SKIFF_TRY(ClearUpAbandonedLessons(client, controls));
  state = SKIFF_TRY(controls.State());
  const bool any_paused = std::ranges::any_of(state.controllers(), &v1::ControllerState::paused);
  for (const auto& [name, record] : records) {
    if (!record.holder.empty() && (any_paused || name == lesson.name)) SKIFF_TRY(ClearUpAfter(name, client, controls));
  }
  state = SKIFF_TRY(controls.State());
  for (const v1::ControllerState& controller : state.controllers()) {
    if (controller.paused()) {
      return Fail(Reason::kConflict, "a lesson needs every controller running, and {} is paused; resume it with: {}",
                  controller.name(), CommandFor(api::JsonObject{{"resume", controller.name()}}, ""));
    }
  }
  return {};
}

Result<> RenewNamespace(const Lesson& lesson, client::Client& client, client::Controls& controls) {
  const std::string name = lesson.Namespace();
  const client::Typed<core::v1::Namespace> namespaces(client, "");
  const Deadline deadline = After(30s);
  for (auto old = namespaces.Get(name); !old.Is(Reason::kNotFound); old = namespaces.Get(name)) {
    const meta::v1::ObjectMeta metadata = SKIFF_TRY(old).metadata();
    if (api::ValueOf(metadata.labels(), kLessonLabel) != lesson.name) {
      return Fail(Reason::kAlreadyExists, "the namespace {} is not this lesson's, so it is left alone", name);
    }
    if (After(0s) > deadline) return Fail(Reason::kTimeout, "the namespace {} is still being deleted", name);
    if (metadata.has_deletion_timestamp()) {
      // Pods that take their time to stop would wait for ever on a manual clock.
      auto request = client::Typed<core::v1::Pod>(client, name).About(client::Verb::kDeleteCollection);
      request.delete_options.set_grace_period_seconds(0);
      SKIFF_TRY(client.Do(std::move(request)));
      SleepUntil(After(20ms));
    } else {
      SKIFF_TRY(namespaces.Delete(name));
    }
    LetControllersAct(controls);
  }
  core::v1::Namespace fresh;
  fresh.mutable_metadata()->set_name(name);
  (*fresh.mutable_metadata()->mutable_labels())[kLessonLabel] = lesson.name;
  SKIFF_TRY(namespaces.Create(fresh));
  return {};
}

Result<> AddNodes(const Lesson& lesson, client::Client& client) {
  for (const std::string& name : lesson.nodes) {
    core::v1::Node node;
    meta::v1::ObjectMeta& metadata = *node.mutable_metadata();
    metadata.set_name(name);
    (*metadata.mutable_labels())[kLessonLabel] = lesson.name;
    (*metadata.mutable_labels())["kubernetes.io/hostname"] = name;
    (*metadata.mutable_annotations())["sim.skiff/node"] = "true";
    core::v1::Taint& taint = *node.mutable_spec()->add_taints();
    taint.set_key(kLessonLabel);
    taint.set_effect("NoSchedule");
    SKIFF_TRY(client::Typed<core::v1::Node>(client, "").Create(node));
  }
  return {};
}

void LetControllersAct(client::Controls& controls) {
  const Result<> settled = controls.Settle(5s);
  if (!settled.ok()) log::Debug("a lesson carries on unsettled: {}", settled.error().message);
}

}  // namespace skiff::lessons
