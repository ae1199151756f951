#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/codec/former_form.h"
#include "apiserver/kinds/typed_strategy.h"
#include "apiserver/validation/rules.h"

namespace skiff::apiserver {

// Adds to a strategy the rules that its kind's fields state in the schema. A hook that overrides one of these calls it.
template <typename Base>
class Ruled : public Base {
 public:
  using Object = typename Base::Object;

  explicit Ruled(api::NameCheck name_check = api::CheckDnsSubdomain, Strategy::Traits traits = {})
      : Base(traits, name_check) {}

  Result<Bytes> FromStored(Bytes stored) const override {
    std::optional<std::string> converted = api::FromFormerForm(api::TypeOf<Object>(), *stored);
    return converted ? Share(*std::move(converted)) : stored;
  }

 protected:
  void SetDefaults(Object& object) const override { ApplyRuleDefaults(object); }

  void DropDisabled(Object& object, const DisabledFields& disabled, const FieldPath& root) const override {
    ForEachGatedField(object, root, std::bind_front(&DisabledFields::Drop, &disabled));
  }

  void DropDisabledStatus(Object& object, const DisabledFields& disabled, const FieldPath& root) const override {
    DropDisabled(object, disabled, root);
  }

  void Check(const Object& object, const FieldPath& root) const override { ValidateRules(object, root); }

  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    ValidateImmutableFields(object, old, root);
  }

  void CheckStatus(const Object& object, const Object& /*old*/, const FieldPath& at) const override {
    if constexpr (requires { object.status(); }) ValidateRules(object.status(), at);
  }
};

}  // namespace skiff::apiserver
