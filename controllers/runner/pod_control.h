#pragma once

#include <string>
#include <vector>

#include "controllers/runner/plan.h"
#include "proto/core/v1/pod.pb.h"

// How a workload's controller creates and deletes pods, and the Events that it records of that.
namespace skiff::controllers {

// A pod that `owner` controls, for the server to name after it.
core::v1::Pod PodFromTemplate(const core::v1::PodTemplateSpec& pod_template, const api::Message& owner);

// These two record SuccessfulCreate and SuccessfulDelete.
Action PodCreation(const core::v1::Pod& pod, std::string reason);
Action PodDeletion(const Object& pod, std::string reason);
// One goes ahead of a crowd, in case all would be refused.
void ThenCreatePods(Plan& plan, std::vector<Action> creations);

// For Plan::on_failure: records FailedCreate, FailedDelete or FailedUpdate, unless the write only lost a race.
Plan ReportRefusal(const Action& failed, const Error& error);

}  // namespace skiff::controllers
