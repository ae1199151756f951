#include "apiserver/custom/cel_validation.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr double kMaxRuleInputBytes = 3 << 20;

cel::Kind RuleKindOf(const StructuralSchema& structure) {
  using enum cel::Kind;
  constexpr cel::Kind kByType[] = {kAny, kMap, kList, kString, kInt, kDouble, kBool, kAny};
  const cel::Kind kind = kByType[static_cast<int>(structure.type)];
  if (kind != kString) return kind;
  if (structure.format == "date" || structure.format == "date-time") return kTimestamp;
  return structure.format == "duration" ? kDuration : structure.format == "byte" ? kBytes : kString;
}

// Of the metadata, a rule may read only the names.
void AddResourceHeader(cel::Shape& resource) {
  const cel::ShapePtr text = cel::ShapeOf(cel::Kind::kString);
  resource.fields["apiVersion"] = resource.fields["kind"] = text;
  cel::ShapePtr& declared = resource.fields["metadata"];
  cel::Shape metadata = declared && declared->record ? *declared : cel::Shape{.kind = cel::Kind::kMap, .record = true};
  metadata.fields["name"] = metadata.fields["generateName"] = text;
  declared = std::make_shared<const cel::Shape>(std::move(metadata));
}

double ShortestTextOf(const StructuralSchema& structure) {
  const cel::Kind kind = RuleKindOf(structure);
  if (kind == cel::Kind::kTimestamp) return structure.format == "date" ? 12 : 21;
  if (kind == cel::Kind::kBool || kind == cel::Kind::kDuration) return 4;
  double length = kind == cel::Kind::kInt || kind == cel::Kind::kDouble ? 1 : 2;
  for (const std::string& name : structure.required) {
    const StructuralSchema* member = structure.Member(name);
    if (member != nullptr && !member->fallback) length += static_cast<double>(name.size()) + member->shortest_text + 4;
  }
  return length;
}

// What the schema leaves unbounded, the size of a request bounds.
double LargestSizeOf(const StructuralSchema& structure) {
  const auto bound = [](const StructuralSchema::Span& span, double scale, double unbounded) {
    return span.most ? scale * static_cast<double>(*span.most) : unbounded;
  };
  if (structure.items) return bound(structure.item_count, 1, kMaxRuleInputBytes / (structure.items->shortest_text + 1));
  if (structure.additional) {
    return bound(structure.property_count, 1, kMaxRuleInputBytes / (structure.additional->shortest_text + 7));
  }
  if (RuleKindOf(structure) != cel::Kind::kString) return 0;
  constexpr double kBytesPerCharacter = 4;
  return bound(structure.length, kBytesPerCharacter, structure.allowed.empty() ? kMaxRuleInputBytes : 1);
}

cel::ShapePtr RuleShapeOf(const StructuralSchema& structure) {
  cel::Shape shape{.kind = RuleKindOf(structure)};
  if (const StructuralSchema* element = structure.items ? structure.items.get() : structure.additional.get()) {
    shape.items = element->shape;
  }
  shape.unordered = structure.list_type != StructuralSchema::ListType::kAtomic;
  shape.record = shape.kind == cel::Kind::kMap && !structure.additional;
  for (const auto& [name, property] : structure.properties) shape.fields.emplace(name, property->shape);
  shape.max_size = LargestSizeOf(structure);
  if (structure.resource) AddResourceHeader(shape);
  return std::make_shared<const cel::Shape>(std::move(shape));
}

// Nothing if it has a mistake, or needs a function that is missing.
std::optional<cel::Program> CompileRulePart(std::string_view source, std::span<const cel::Variable> variables,
                                            cel::Kind wanted, const FieldPath& at, std::vector<std::string>& warnings) {
  Result<cel::Program> program = cel::Program::Compile(source, variables);
  if (!program.ok()) {
    at.Invalid(source, "compilation failed: " + program.error().message);
  } else if (program->result() != wanted && program->result() != cel::Kind::kAny) {
    at.Invalid(source, fmt::format("cel expression must evaluate to a {}", cel::KindName(wanted)));
  } else if (!program->missing_functions().empty()) {
    at.Invalid(source,
               fmt::format("compilation failed: undeclared reference to '{}'", program->missing_functions()[0]));
    // A definition that had the rule already is accepted all the same.
    warnings.push_back(fmt::format("{}: there is no CEL function {}, so this is not evaluated", at.Text(),
                                   fmt::join(program->missing_functions(), ", ")));
  } else {
    return std::move(*program);
  }
  return std::nullopt;
}

void ReadRuleReport(const api::Json& written, const FieldPath& at, const StructuralSchema& structure,
                    ValidationRule& rule) {
  rule.message = Trim(api::TextAt(written, "message"));
  if (rule.message.find('\n') != std::string::npos) at("message").Invalid(rule.message, "must not contain line breaks");
  if (Contains(rule.source, '\n') && rule.message.empty() && api::TextAt(written, "messageExpression").empty()) {
    at("message").Required("message must be specified if rule contains line breaks");
  }
  rule.reason = api::TextAt(written, "reason");
  if (api::Find(written, "reason") != nullptr) {
    at("reason").OneOf(rule.reason,
                       {"FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"});
  }
  const std::string_view path = api::TextAt(written, "fieldPath");
  if (const std::optional<FollowedPath> followed = FollowPath(structure, path)) {
    rule.field_path = followed->text;
  } else {
    at("fieldPath").Invalid(path, "must be a valid path");
  }
}

std::optional<ValidationRule> CompileRule(const api::Json& written, const FieldPath& at,
                                          const StructuralSchema& structure, std::vector<std::string>& warnings) {
  ValidationRule rule{.source = std::string(Trim(api::TextAt(written, "rule")))};
  rule.optional_old = api::FlagAt(written, "optionalOldSelf");
  ReadRuleReport(written, at, structure, rule);
  if (!at("rule").Present(rule.source)) return std::nullopt;
  const cel::Variable variables[] = {
      {"self", structure.shape},
      {"oldSelf", rule.optional_old ? cel::ShapeOf(cel::Kind::kOptional, structure.shape) : structure.shape}};
  if (const std::string_view source = api::TextAt(written, "messageExpression"); !source.empty()) {
    rule.message_program = CompileRulePart(source, variables, cel::Kind::kString, at("messageExpression"), warnings);
  }
  std::optional<cel::Program> program = CompileRulePart(rule.source, variables, cel::Kind::kBool, at("rule"), warnings);
  if (!program) return std::nullopt;
  rule.program = std::move(*program);
  rule.transition = rule.program.Uses("oldSelf");
  if (!rule.transition && api::Find(written, "optionalOldSelf") != nullptr) {
    at("optionalOldSelf").Invalid("may not be set if oldSelf is not used in rule");
  }
  return rule;
}

void CheckEstimatedCost(double cost, std::string_view part, const FieldPath& rule) {
  const double factor = cost / kRuleBudget;
  if (factor <= 1) return;
  rule(part).Forbidden(
      fmt::format("estimated {} cost exceeds budget by factor of {:.1f}x or more (simplify the rule, or bound "
                  "what it reads with maxItems, maxProperties and maxLength)",
                  part, std::min(factor, 100.0)));
}

class RuleChecker {
 public:
  RuleChecker(std::vector<Cause>& causes, std::vector<std::string>& warnings) : causes_(causes), warnings_(warnings) {}

  // `paired` is the nearest value above that has an old self, if any.
  void Check(const SchemaValue& d, const SchemaValue* paired) {
    if (!d.structure.has_rules || d.value.is_null()) return;
    if (d.old != nullptr) paired = &d;
    for (const ValidationRule& rule : d.structure.rules) {
      if (stopped_) return;
      std::optional<Cause> cause = Apply(rule, d);
      if (!cause) continue;
      if (!stopped_ && !rule.transition && paired != nullptr && paired->Unchanged()) {
        warnings_.push_back(fmt::format("{}: {}", cause->field, cause->message));
      } else {
        causes_.push_back(std::move(*cause));
      }
    }
    ForEachDescribedChild(d, MapKeys::kBracketed, [&](const SchemaValue& child) { Check(child, paired); });
  }

 private:
  cel::Value Evaluate(const cel::Program& program, const std::vector<cel::Value>& variables) {
    const int64_t limit = std::min(budget_, cel::kCostLimit);
    cel::Meter meter(limit);
    cel::Value result = program.Evaluate(variables, meter);
    budget_ -= limit - meter.left();
    stopped_ |= meter.exhausted();
    return result;
  }

  std::optional<Cause> Apply(const ValidationRule& rule, const SchemaValue& d) {
    const cel::Shape* shape = d.structure.shape.get();
    std::optional<cel::Value> old;
    if (d.old != nullptr && !d.old->is_null()) old = cel::Value::FromJson(*d.old, shape);
    if (rule.transition && !old && !rule.optional_old) return std::nullopt;
    const std::vector<cel::Value> variables = {cel::Value::FromJson(d.value, shape), rule.optional_old
                                                                                         ? cel::Value::Optional(old)
                                                                                         : old.value_or(cel::Value())};
    const cel::Value result = Evaluate(rule.program, variables);
    if (result.Is(true)) return std::nullopt;
    if (!result.failed()) return Broken(rule, d, MessageOf(rule, variables));
    const std::string_view name = rule.message.empty() ? rule.source : rule.message;
    const std::string why =
        !stopped_ ? fmt::format("{} evaluating rule: {}", result.text(), name)
        : budget_ == 0
            ? "validation failed due to running out of cost budget, no further validation rules will be run"
            : fmt::format("'{}': no further validation rules will be run due to call cost exceeds limit for rule: {}",
                          result.text(), name);
    return InvalidCause(FieldOrNil(d.at.Text()), Quoted(d.structure.TypeName()), why);
  }

  // A message expression that fails, or gives no single line of text, is passed over.
  std::string MessageOf(const ValidationRule& rule, const std::vector<cel::Value>& variables) {
    constexpr size_t kMaxMessageLength = 5 << 10;
    const cel::Value made = rule.message_program ? Evaluate(*rule.message_program, variables) : cel::Value();
    const std::string_view text = made.kind() == cel::Kind::kString ? Trim(made.text()) : "";
    if (!text.empty() && text.size() <= kMaxMessageLength && !Contains(text, '\n')) return std::string(text);
    return rule.message.empty() ? "failed rule: " + rule.source : rule.message;
  }

  static Cause Broken(const ValidationRule& rule, const SchemaValue& d, std::string_view message) {
    std::string field = d.at.Text() + rule.field_path;
    field = FieldOrNil(field.starts_with('.') ? field.substr(1) : field);
    const std::string shown = Quoted(d.structure.TypeName());
    if (rule.reason == "FieldValueForbidden") return ForbiddenCause(field, message);
    if (rule.reason == "FieldValueRequired") return RequiredCause(field, message);
    if (rule.reason == "FieldValueDuplicate") return DuplicateCause(field, shown);
    return InvalidCause(field, shown, message);
  }

  std::vector<Cause>& causes_;
  std::vector<std::string>& warnings_;
  int64_t budget_ = kRuleBudget;
  bool stopped_ = false;
};

// Rules are written on the promise that types, sizes and required fields are as the schema says.
bool BlocksRules(const Cause& cause) {
  constexpr std::string_view kBlocking[] = {"FieldValueNotSupported", "FieldValueRequired", "FieldValueTooLong",
                                            "FieldValueTooMany", "FieldValueTypeInvalid"};
  return Contains(kBlocking, cause.reason);
}

}  // namespace

RuleSetting RuleSetting::Within(const StructuralSchema::Span& count) const {
  if (!occurrences || !count.most) return {unpaired, std::nullopt};
  return {unpaired, *occurrences * static_cast<double>(*count.most)};
}

void CompileRules(const api::JsonArray& rules, const FieldPath& at, const RuleSetting& setting,
                  StructuralSchema& structure, std::vector<std::string>& warnings) {
  structure.shortest_text = ShortestTextOf(structure);
  structure.shape = RuleShapeOf(structure);
  const double occurrences = setting.occurrences.value_or(kMaxRuleInputBytes / (structure.shortest_text + 1));
  ForEachJsonItem(rules, at, [&](const api::Json& written, const FieldPath& path) {
    std::optional<ValidationRule> rule = CompileRule(written, path, structure, warnings);
    if (!rule) return;
    if (rule->transition && setting.unpaired != nullptr) {
      path("rule").Invalid(rule->source, "oldSelf cannot be used on the uncorrelatable portion of the schema within " +
                                             setting.unpaired->Text());
    }
    CheckEstimatedCost(rule->program.estimated_cost() * occurrences, "rule", path);
    if (rule->message_program) CheckEstimatedCost(rule->message_program->estimated_cost(), "messageExpression", path);
    structure.rules.push_back(std::move(*rule));
  });
}

void CheckRules(const SchemaValue& value, std::vector<Cause>& causes, std::vector<std::string>& warnings) {
  if (!value.structure.has_rules) return;
  if (std::ranges::none_of(causes, BlocksRules)) return RuleChecker(causes, warnings).Check(value, nullptr);
  causes.push_back(InvalidCause(FieldOrNil(""), "null",
                                "some validation rules were not checked because the object was invalid; correct the "
                                "existing errors to complete validation"));
}

}  // namespace skiff::apiserver
