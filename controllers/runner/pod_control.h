#pragma once

#include "api/type.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {

// A pod that `owner` controls, for the server to name after it.
core::v1::Pod PodFromTemplate(const core::v1::PodTemplateSpec& pod_template, const api::Message& owner);

}  // namespace skiff::controllers
