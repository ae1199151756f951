#include "controllers/scheduling/taints.h"

#include <string>

#include "base/text.h"

namespace skiff::controllers {

core::v1::Taint MakeTaint(std::string_view key, std::string_view effect) {
  core::v1::Taint taint;
  taint.set_key(std::string(key));
  taint.set_effect(std::string(effect));
  return taint;
}

bool ToleratesTaint(const core::v1::Toleration& toleration, const core::v1::Taint& taint) {
  return (toleration.effect().empty() || toleration.effect() == taint.effect()) &&
         (toleration.key().empty() || toleration.key() == taint.key()) &&
         (toleration.operator_() == "Exists" || toleration.value() == taint.value());
}

const core::v1::Toleration* FindToleration(const Tolerations& tolerations, const core::v1::Taint& taint) {
  for (const core::v1::Toleration& toleration : tolerations) {
    if (ToleratesTaint(toleration, taint)) return &toleration;
  }
  return nullptr;
}

const core::v1::Taint* FindUntoleratedTaint(const Taints& taints, const Tolerations& tolerations,
                                            std::initializer_list<std::string_view> effects) {
  for (const core::v1::Taint& taint : taints) {
    if (Contains(effects, taint.effect()) && FindToleration(tolerations, taint) == nullptr) return &taint;
  }
  return nullptr;
}

}  // namespace skiff::controllers
