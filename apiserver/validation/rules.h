#pragma once

#include <functional>
#include <string_view>

#include "apiserver/validation/validation.h"

// The rules that fields state in the schema: see proto/rules.proto. Each function takes a message with all that lies
// within it, but does not enter the messages of a file that states none.
namespace skiff::apiserver {

void ApplyRuleDefaults(api::Message& message);
void ValidateRules(const api::Message& message, const FieldPath& at);
// Looks at no list's elements.
void ValidateImmutableFields(const api::Message& message, const api::Message& old, const FieldPath& at);

// For each field that is set and lies behind a gate. `at` is the path of `holder`.
using GatedFieldVisitor =
    std::function<void(api::Message& holder, std::string_view name, std::string_view gate, const FieldPath& at)>;
void ForEachGatedField(api::Message& message, const FieldPath& at, const GatedFieldVisitor& visit);

}  // namespace skiff::apiserver
