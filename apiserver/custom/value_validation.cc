#include "apiserver/custom/value_validation.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "api/codec.h"
#include "base/re2_view.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

std::string_view OpenApiTypeOf(const api::Json& value) {
  if (value.is_null()) return "null";
  if (value.is_bool()) return "boolean";
  if (value.is_string()) return "string";
  if (value.is_structured()) return value.is_array() ? "array" : "object";
  constexpr double kMaxExactInteger = 9007199254740991;
  const auto number = value.to_number<double>();
  return value.is_int64() || (std::abs(number) <= kMaxExactInteger && number == std::trunc(number)) ? "integer"
                                                                                                    : "number";
}

// What the value should have been, or nothing if it is that.
std::string_view WantedType(const StructuralSchema& structure, const api::Json& value) {
  const std::string_view wanted = structure.TypeName();
  const std::string_view actual = OpenApiTypeOf(value);
  const bool fits = value.is_null()
                        ? structure.nullable
                        : wanted.find(actual) != std::string_view::npos || (wanted == "number" && actual == "integer");
  return fits ? "" : wanted;
}

class ConstraintChecker {
 public:
  static std::vector<Cause> Run(const SchemaValue& value) {
    ConstraintChecker checker;
    checker.Check(value);
    return std::move(checker.causes_);
  }

 private:
  // Past this many, more only make the reply large.
  static constexpr size_t kMaxCauses = 200;

  void Check(const SchemaValue& d) {
    const size_t before = causes_.size();
    if (before >= kMaxCauses) return;
    if (const std::string_view wanted = WantedType(d.structure, d.value); !wanted.empty()) {
      Mistyped(d, wanted, OpenApiTypeOf(d.value));
    } else if (!d.value.is_null()) {
      CheckAlternatives(d);
      if (d.value.is_string()) CheckText(d, d.value.get_string());
      if (d.value.is_number()) CheckNumber(d);
      if (d.value.is_array()) CheckList(d, d.value.get_array());
      ForEachDescribedChild(d, MapKeys::kDotted, [&](const SchemaValue& child) { Check(child); });
      if (d.value.is_object()) CheckObject(d, d.value.get_object());
    }
    CheckEnum(d);
    if (causes_.size() > before && d.Unchanged()) causes_.resize(before);
  }

  void Mistyped(const SchemaValue& d, std::string_view wanted, std::string_view actual) {
    const std::string field = d.at.Text();
    causes_.push_back(
        TypeInvalidCause(FieldOrNil(field), Quoted(actual),
                         fmt::format("{} in body must be of type {}: {}", field, wanted, Quoted(actual))));
  }

  void Should(const SchemaValue& d, std::string_view shown, std::string_view what) {
    const std::string field = d.at.Text();
    causes_.push_back(InvalidCause(FieldOrNil(field), shown, fmt::format("{} in body should {}", field, what)));
  }

  void CheckEnum(const SchemaValue& d) {
    const auto& texts = d.structure.allowed_texts;
    if (!texts.empty() && texts.contains(api::SortedJsonText(d.value))) return;
    const api::JsonArray& allowed = d.structure.allowed;
    if (allowed.empty() || std::ranges::any_of(allowed, [&](const auto& one) { return api::JsonEqual(one, d.value); }))
      return;
    std::vector<std::string> shown;
    for (const api::Json& one : allowed) shown.push_back(one.is_string() ? ShownJson(one) : Quoted(ShownJson(one)));
    causes_.push_back(NotSupportedCause(d.at.Text(), ShownJson(d.value), fmt::to_string(fmt::join(shown, ", "))));
  }

  // Of the length and the pattern, only the first that is wrong is reported.
  void CheckText(const SchemaValue& d, std::string_view text) {
    const StructuralSchema& s = d.structure;
    const auto length = static_cast<int64_t>(s.length.least || s.length.most ? CountCodePoints(text) : 0);
    if (s.length.most && length > *s.length.most) {
      causes_.push_back(TooLongCause(d.at.Text(), *s.length.most));
    } else if (s.length.least && length < *s.length.least) {
      Should(d, Quoted(text), fmt::format("be at least {} chars long", *s.length.least));
    } else if (s.pattern && !RE2::PartialMatch(Re2View(text), *s.pattern)) {
      Should(d, Quoted(text), fmt::format("match '{}'", s.pattern->pattern()));
    }
    if (s.format_test != nullptr && !s.format_test(text)) Mistyped(d, s.format, text);
  }

  void CheckNumber(const SchemaValue& d) {
    const StructuralSchema& s = d.structure;
    // Wide enough to hold any integer exactly.
    const long double number =
        d.value.is_int64() ? static_cast<long double>(d.value.get_int64()) : d.value.to_number<double>();
    const auto bound = [&](const StructuralSchema::Bound& limit, int sign, std::string_view comparison) {
      if (!limit.value || sign * number < sign * *limit.value || (number == *limit.value && !limit.exclusive)) return;
      Should(d, ShownJson(d.value),
             fmt::format("be {}{} {}", comparison, limit.exclusive ? "" : " or equal to", *limit.value));
    };
    if (s.multiple_of) {
      const long double times = number / *s.multiple_of;
      const long double slack = d.value.is_int64() && *s.multiple_of >= 1 ? 0 : 1e-9L * std::abs(times);
      if (!(std::abs(times - std::round(times)) <= slack)) {
        Should(d, ShownJson(d.value), fmt::format("be a multiple of {}", *s.multiple_of));
      }
    }
    bound(s.minimum, -1, "greater than");
    bound(s.maximum, 1, "less than");
  }

  void CheckCount(const SchemaValue& d, const StructuralSchema::Span& span, size_t size, std::string_view things) {
    const auto count = static_cast<int64_t>(size);
    if (span.least && count < *span.least)
      Should(d, std::to_string(count), fmt::format("have at least {} {}", *span.least, things));
    if (span.most && count > *span.most) causes_.push_back(TooManyCause(FieldOrNil(d.at.Text()), size, *span.most));
  }

  void CheckList(const SchemaValue& d, const api::JsonArray& items) {
    CheckCount(d, d.structure.item_count, items.size(), "items");
    if (d.structure.list_type == StructuralSchema::ListType::kAtomic || items.size() < 2) return;
    std::unordered_multiset<std::string> seen;
    ForEachJsonItem(items, d.at, [&](const api::Json& item, const FieldPath& path) {
      const std::string identity = d.structure.IdentityOf(item);
      const auto [first, end] = seen.equal_range(identity);
      if (std::distance(first, end) == 2) return;  // Each is reported once.
      if (first != end && causes_.size() < kMaxCauses) causes_.push_back(DuplicateCause(path.Text(), identity));
      seen.insert(identity);
    });
  }

  void CheckObject(const SchemaValue& d, const api::JsonObject& object) {
    CheckCount(d, d.structure.property_count, object.size(), "properties");
    for (const std::string& name : d.structure.required) {
      if (!object.contains(name)) causes_.push_back(RequiredCause(d.at(name).Text()));
    }
    if (d.structure.resource && !d.at.Text().empty()) CheckEmbeddedResource(d);
  }

  void CheckEmbeddedResource(const SchemaValue& d) {
    const std::string field = d.at.Text();
    const FieldPath root(causes_);
    const FieldPath at = root(field);
    for (const std::string_view header : {"apiVersion", "kind"}) {
      if (api::Find(d.value, header) == nullptr) {
        at(header).Required();
      } else if (api::TextAt(d.value, header).empty()) {
        at(header).Invalid("", "must be a string that is not empty");
      }
    }
    const Result<std::string> bytes = api::FromJson(api::TypeOf<meta::v1::PartialObjectMetadata>(),
                                                    api::JsonObject{{"metadata", JsonAt(d.value, "metadata")}});
    if (!bytes.ok()) return at("metadata").Invalid(bytes.error().message);
    const meta::v1::ObjectMeta metadata = api::MetaView(*bytes).Decode();
    at("metadata.name").EmptyOr(metadata.name(), api::CheckPathSegment);
    at("metadata.namespace").EmptyOr(metadata.namespace_(), api::CheckDnsLabel);
    ValidateLabels(metadata.labels(), at("metadata.labels"));
    ValidateAnnotations(metadata.annotations(), at("metadata.annotations"));
  }

  struct Trial {
    size_t passed = 0;
    std::vector<Cause> closest;  // Of the alternative that failed by the least.
    std::vector<Cause> every;
  };

  static Trial Try(const SchemaValue& d, const std::vector<StructuralSchema>& alternatives) {
    Trial trial;
    for (const StructuralSchema& alternative : alternatives) {
      std::vector<Cause> causes = Run({alternative, d.value, nullptr, d.at});
      trial.every.insert(trial.every.end(), causes.begin(), causes.end());
      if (causes.empty()) {
        ++trial.passed;
      } else if (trial.closest.empty() || causes.size() < trial.closest.size()) {
        trial.closest = std::move(causes);
      }
    }
    return trial;
  }

  void CheckAlternatives(const SchemaValue& d) {
    const StructuralSchema& s = d.structure;
    const auto must = [&](std::string_view what, const std::vector<Cause>& why) {
      causes_.push_back(InvalidCause(FieldOrNil(""), Quoted(""), fmt::format("{} must {}", Quoted(d.at.Text()), what)));
      causes_.insert(causes_.end(), why.begin(), why.end());
    };
    if (const Trial any = Try(d, s.any_of); !s.any_of.empty() && any.passed == 0) {
      must("validate at least one schema (anyOf)", any.closest);
    }
    if (const Trial one = Try(d, s.one_of); !s.one_of.empty() && one.passed != 1) {
      const std::string found = one.passed == 0 ? "none valid" : fmt::format("{} valid alternatives", one.passed);
      must("validate one and only one schema (oneOf). Found " + found,
           one.passed == 0 ? one.closest : std::vector<Cause>());
    }
    if (const Trial all = Try(d, s.all_of); all.passed < s.all_of.size()) {
      must(all.passed == 0 ? "validate all the schemas (allOf). None validated" : "validate all the schemas (allOf)",
           all.every);
    }
    if (Try(d, s.none_of).passed > 0) must("not validate the schema (not)", {});
  }

  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> CheckConstraints(const SchemaValue& value) { return ConstraintChecker::Run(value); }

}  // namespace skiff::apiserver
