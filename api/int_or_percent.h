#pragma once

#include <cstdint>

#include "proto/meta/v1/scalars.pb.h"

namespace skiff::api {

enum class Rounding { kDown, kUp };

// The count itself, or that percentage of `total`. For an amount that has been validated.
int64_t ScaledValue(const meta::v1::IntOrString& amount, int64_t total, Rounding rounding);

}  // namespace skiff::api
