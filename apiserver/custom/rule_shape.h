#pragma once

#include "apiserver/custom/schema.h"

// A schema as its rules see it.
namespace skiff::apiserver {

// Sets `shape` and `shortest_text`. The structures below it must have theirs already.
void DeriveRuleShape(StructuralSchema& structure);

// How many such values fit in one request.
double MostOccurrencesOf(const StructuralSchema& structure);

}  // namespace skiff::apiserver
