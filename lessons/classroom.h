#pragma once

#include "client/client.h"
#include "client/controls.h"
#include "lessons/lesson.h"

// Getting a cluster ready for a lesson.
namespace skiff::lessons {

// Refuses a cluster on which the lesson could not be finished. First it clears up after whatever lesson is in the way:
// an abandoned one, this same one elsewhere, or one that has paused controllers.
Result<> MakeWayFor(const Lesson& lesson, client::Client& client, client::Controls& controls);

// Deletes the lesson's namespace, unless it is someone else's, and makes it afresh.
Result<> RenewNamespace(const Lesson& lesson, client::Client& client, client::Controls& controls);

// Simulated ones, which take only the pods that tolerate the taint kLessonLabel.
Result<> AddNodes(const Lesson& lesson, client::Client& client);

// A cluster that is busy elsewhere is no reason to stop a lesson, so a timeout is passed over.
void LetControllersAct(client::Controls& controls);

}  // namespace skiff::lessons
