#include "api/text/field_path.h"

namespace skiff::api {

std::string FieldPath::Text() const {
  if (at_root()) return "";
  std::string text = parent_->Text();
  if (index_ != kNoIndex) return text += fmt::format("[{}]", index_);
  if (!parent_->at_root()) text += '.';
  return text += key_;
}

Error FieldPath::Refuse(std::string_view why) const {
  if (at_root()) return {Reason::kBadRequest, std::string(why)};
  Error error = Fail(Reason::kBadRequest, "{}: {}", Text(), why);
  error.details.causes.push_back({"FieldValueInvalid", std::string(why), Text()});
  return error;
}

void FieldPath::Warn(FieldWarnings* warnings, std::string_view what) const {
  constexpr size_t kMaxFieldWarnings = 100;
  if (warnings == nullptr || warnings->size() >= kMaxFieldWarnings) return;
  std::string warning = fmt::format("{} field ", what);
  AppendJsonString(warning, Text());
  warnings->push_back(std::move(warning));
}

}  // namespace skiff::api
