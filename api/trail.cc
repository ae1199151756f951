#include "api/trail.h"

namespace skiff::api {

std::string Trail::Text() const {
  if (at_root()) return "";
  std::string text = parent_->Text();
  if (index_ != kNoIndex) return text += fmt::format("[{}]", index_);
  if (!parent_->at_root()) text += '.';
  return text += key_;
}

Error Trail::Refuse(std::string_view why) const {
  if (at_root()) return {Reason::kBadRequest, std::string(why)};
  Error error = Fail(Reason::kBadRequest, "{}: {}", Text(), why);
  error.details.causes.push_back({"FieldValueInvalid", std::string(why), Text()});
  return error;
}

void Trail::Note(Lapses* lapses, std::string_view what) const {
  constexpr size_t kMaxLapses = 100;
  if (lapses == nullptr || lapses->size() >= kMaxLapses) return;
  std::string lapse = fmt::format("{} field ", what);
  AppendJsonString(lapse, Text());
  lapses->push_back(std::move(lapse));
}

}  // namespace skiff::api
