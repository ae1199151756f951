#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/text/json_path.h"
#include "kubectl-lite/path_template.h"

// A path, as in a printer column, or a template of paths.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  static const api::Json kRoot =
      api::ParseJson(R"({"a": [{"b": "x", "c": 1}, {"b": true, "c": [1.5, null]}], "d": {"e.f": ""}})").value();
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto selected = api::SelectJsonPath(kRoot, text);
  if (!selected.ok() && selected.error().HttpStatus() != 400) skiff::Fatal("a bad path is the client's mistake");
  const skiff::Result<std::string> filled = skiff::lite::FillPathTemplate(text, kRoot);
  if (!filled.ok() && filled.error().message.empty()) skiff::Fatal("a refusal must say why");
  return 0;
}
