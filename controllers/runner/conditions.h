#pragma once

#include "api/conditions.h"

namespace skiff::controllers {

using api::Conditions;
using api::ConditionUpdate;
using api::FindCondition;
using api::Holds;
using api::RemoveCondition;
using api::SetCondition;
using api::TruthOf;

}  // namespace skiff::controllers
