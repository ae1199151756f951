#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/selector/selector.h"
#include "proto/core/v1/pod.pb.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const auto fields = api::FieldSelector::Parse(api::ResourceOf<skiff::core::v1::Pod>(), text); fields.ok()) {
    if (fields->empty() && !fields->Matches("")) skiff::Fatal("an empty selector must match everything");
  }
  const skiff::Result<api::LabelSelector> labels = api::LabelSelector::Parse(text);
  if (labels.ok() && api::LabelSelector::Parse(labels->Text())->Text() != labels->Text()) {
    skiff::Fatal("a selector does not read back");
  }
  return 0;
}
