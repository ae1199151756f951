#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "api/batch/index_set.h"
#include "api/managed/field_set.h"
#include "base/clock.h"
#include "base/rfc3339.h"
#include "base/text.h"

namespace skiff::api {
namespace {

void CheckDuration(std::string_view text) {
  const Result<Duration> duration = ParseDuration(text);
  if (!duration.ok()) return;
  // It is written to the millisecond.
  const Duration lost = ParseDuration(FormatDuration(*duration)).value() - *duration;
  if (std::chrono::abs(lost) >= std::chrono::milliseconds(1)) Fatal("a duration changed");
}

void CheckTime(std::string_view text) {
  const std::optional<Instant> time = ParseRfc3339(text);
  if (!time || !time->in_range()) return;
  std::string written;
  AppendRfc3339(written, *time, 9);
  const std::optional<Instant> again = ParseRfc3339(written);
  if (!again || again->seconds != time->seconds || again->nanos != time->nanos) Fatal("a time changed");
}

void CheckIndexes(std::string_view text) {
  constexpr int32_t kCompletions = INT32_MAX;
  const IndexSet lenient = IndexSet::Read(text, kCompletions);
  if (IndexSet::Parse(lenient.Text(), kCompletions)->size() != lenient.size()) Fatal("indexes do not read back");
  const Result<IndexSet> strict = IndexSet::Parse(text, kCompletions);
  if (strict.ok() && strict->Text() != lenient.Text()) Fatal("Parse and Read disagree");
}

void CheckFieldSets(std::string_view text) {
  const auto [first, second] = Cut(text, '\n');
  const FieldSet set(first);
  const std::string both = set.Intersection(second);
  const std::string rest = set.Difference(second);
  const std::vector<std::string> paths = set.Paths();
  if (!FieldSet::IsValid(first) || !FieldSet::IsValid(second)) return;
  if (FieldSet(both).Paths().size() + FieldSet(rest).Paths().size() != paths.size()) Fatal("a set lost a path");
  if (!FieldSet::IsValid(set.Union(second))) Fatal("a union is no set");
}

}  // namespace
}  // namespace skiff::api

// The small grammars that stand in objects' fields.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  api::CheckDuration(text);
  api::CheckTime(text);
  api::CheckIndexes(text);
  api::CheckFieldSets(text);
  return 0;
}
