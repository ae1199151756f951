#include "apiserver/custom/cel_validation.h"

#include <algorithm>
#include <utility>

#include "apiserver/custom/rule_shape.h"
#include "base/text.h"
#include "cel/types.h"

namespace skiff::apiserver {
namespace {

// Nothing if it cannot be run.
std::optional<cel::Program> CompileRulePart(std::string_view source, std::span<const cel::Variable> variables,
                                            cel::Kind wanted, const FieldPath& at, std::vector<std::string>& warnings) {
  const bool is_message = wanted == cel::Kind::kString;
  Result<cel::Program> program = cel::Program::CompileLeniently(source, variables);
  if (const std::optional<Error> refusal = program.ok() ? program->refusal() : program.error()) {
    at.Invalid(source,
               fmt::format("{}compilation failed: {}", is_message ? "messageExpression " : "", refusal->message));
  } else if (program->result() != wanted) {
    at.Invalid(source,
               is_message ? "messageExpression must evaluate to a string" : "cel expression must evaluate to a bool");
  }
  if (!program.ok()) return std::nullopt;
  if (program->missing_functions().empty()) return std::move(*program);
  warnings.push_back(fmt::format("{}: there is no CEL function {}, so this is not evaluated", at.Text(),
                                 fmt::join(program->missing_functions(), ", ")));
  return std::nullopt;
}

bool HasLineBreak(std::string_view text) { return text.find_first_of("\r\n") != std::string_view::npos; }

void ReadRuleReport(const api::Json& written, const FieldPath& at, const StructuralSchema& structure,
                    ValidationRule& rule) {
  const std::string_view message = api::TextAt(written, "message");
  rule.message = Trim(message);
  if (rule.message.empty() && !message.empty()) {
    at("message").Invalid(message, "must be non-empty if specified");
  } else if (HasLineBreak(rule.message)) {
    at("message").Invalid(message, "must not contain line breaks");
  } else if (HasLineBreak(rule.source) && rule.message.empty()) {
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
  if (rule.source.empty()) {
    at("rule").Required("rule is not specified");
    return std::nullopt;
  }
  const cel::Variable variables[] = {
      {"self", structure.shape}, {"oldSelf", rule.optional_old ? cel::OptionalOf(structure.shape) : structure.shape}};
  if (const std::string_view source = api::TextAt(written, "messageExpression"); !Trim(source).empty()) {
    rule.message_source = source;
    rule.message_program = CompileRulePart(source, variables, cel::Kind::kString, at("messageExpression"), warnings);
  } else if (!source.empty()) {
    at("messageExpression").Required("messageExpression must be non-empty if specified");
  }
  std::optional<cel::Program> program = CompileRulePart(rule.source, variables, cel::Kind::kBool, at("rule"), warnings);
  if (!program) return std::nullopt;
  rule.program = std::move(*program);
  rule.transition = rule.program.Uses("oldSelf");
  if (!rule.transition && api::Find(written, "optionalOldSelf") != nullptr) {
    at.Add(InvalidCause(at("optionalOldSelf").Text(), rule.optional_old ? "true" : "false",
                        "may not be set if oldSelf is not used in rule"));
  }
  return rule;
}

void WeighRulePart(const cel::Program& program, cel::Kind wanted, double occurrences, const FieldPath& rule,
                   EstimatedTotal* total) {
  if (program.refusal() || program.result() != wanted) return;
  const std::string_view part = wanted == cel::Kind::kBool ? "rule" : "messageExpression";
  const double cost = program.estimated_cost() * occurrences;
  CheckEstimatedCost(cost, part, rule);
  if (total != nullptr) total->Add(cost, rule(part));
}

// What a rule's complaint shows in place of the value.
std::string ShownTypeOf(const StructuralSchema& structure) {
  return Quoted(structure.type == StructuralSchema::Type::kIntOrString ? "" : structure.TypeName());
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
  static constexpr std::string_view kOutOfBudget =
      "failed due to running out of cost budget, no further validation rules will be run";
  static constexpr std::string_view kOverLimit =
      "no further validation rules will be run due to call cost exceeds limit for";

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
    const auto invalid = [&](std::string_view why) {
      return InvalidCause(FieldOrNil(d.at.Text()), ShownTypeOf(d.structure), why);
    };
    if (result.failed())
      return invalid(WhyRuleFailed(result.text(), rule.message.empty() ? rule.source : rule.message));
    const std::string message = MessageOf(rule, variables);
    if (!stopped_) return Broken(rule, d, message);
    return invalid(budget_ == 0 ? fmt::format("messageExpression evaluation {}", kOutOfBudget)
                                : fmt::format("{} messageExpression: {}", kOverLimit, Quoted(rule.message_source)));
  }

  std::string WhyRuleFailed(std::string_view failure, std::string_view name) const {
    if (stopped_ && budget_ == 0) return fmt::format("validation {}", kOutOfBudget);
    if (stopped_) return fmt::format("'{}': {} rule: {}", failure, kOverLimit, name);
    if (!failure.starts_with("no such overload")) return fmt::format("{} evaluating rule: {}", failure, name);
    return fmt::format(
        "'{}': call arguments did not match a supported operator, function or macro signature for rule: {}", failure,
        name);
  }

  // A message expression that fails, or gives no single line of text, is passed over.
  std::string MessageOf(const ValidationRule& rule, const std::vector<cel::Value>& variables) {
    constexpr size_t kMaxMessageLength = 5 << 10;
    const cel::Value made = rule.message_program ? Evaluate(*rule.message_program, variables) : cel::Value();
    const std::string_view text = made.kind() == cel::Kind::kString ? Trim(made.text()) : "";
    if (!text.empty() && text.size() <= kMaxMessageLength && !HasLineBreak(text)) return std::string(text);
    return rule.message.empty() ? "failed rule: " + rule.source : rule.message;
  }

  static Cause Broken(const ValidationRule& rule, const SchemaValue& d, std::string_view message) {
    std::string field = d.at.Text() + rule.field_path;
    field = FieldOrNil(field.starts_with('.') ? field.substr(1) : field);
    const std::string shown = ShownTypeOf(d.structure);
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
  if (!occurrences || !count.most) return {unpaired, std::nullopt, total};
  constexpr double kSaturated = 0x1p64;
  return {unpaired, std::clamp(*occurrences * static_cast<double>(*count.most), 0.0, kSaturated), total};
}

void CompileRules(const api::JsonArray& rules, const FieldPath& at, const RuleSetting& setting,
                  StructuralSchema& structure, std::vector<std::string>& warnings) {
  DeriveRuleShape(structure);
  if (!rules.empty() && structure.shape->untyped) {
    at.Add({.reason = "InternalError",
            .message = "Internal error: internal error: failed to construct type information for "
                       "x-kubernetes-validations rules: unable to convert structural schema to CEL declarations",
            .field = at.Text()});
  }
  const double occurrences = setting.occurrences.value_or(MostOccurrencesOf(structure));
  ForEachJsonItem(rules, at, [&](const api::Json& written, const FieldPath& path) {
    std::optional<ValidationRule> rule = CompileRule(written, path, structure, warnings);
    if (!rule) return;
    if (rule->transition && setting.unpaired != nullptr) {
      path("rule").Invalid(rule->source, "oldSelf cannot be used on the uncorrelatable portion of the schema within " +
                                             setting.unpaired->Text());
    }
    WeighRulePart(rule->program, cel::Kind::kBool, occurrences, path, setting.total);
    if (rule->message_program) WeighRulePart(*rule->message_program, cel::Kind::kString, 1, path, setting.total);
    structure.rules.push_back(std::move(*rule));
  });
}

void ListExpressions(const api::Json& schema, const FieldPath& at, ExpressionsByField& expressions) {
  ForEachJsonItem(api::ArrayAt(schema, "x-kubernetes-validations"), at("x-kubernetes-validations"),
                  [&](const api::Json& rule, const FieldPath& path) {
                    for (const std::string_view part : {"rule", "messageExpression"}) {
                      expressions[path(part).Text()] = api::TextAt(rule, part);
                    }
                  });
  for (const auto& property : MembersAt(schema, "properties")) {
    ListExpressions(property.value(), at("properties").Key(property.key()), expressions);
  }
  for (const std::string_view keyword : {"items", "additionalProperties"}) {
    if (JsonAt(schema, keyword).is_object()) ListExpressions(JsonAt(schema, keyword), at(keyword), expressions);
  }
}

void CheckRules(const SchemaValue& value, std::vector<Cause>& causes, std::vector<std::string>& warnings) {
  if (!value.structure.has_rules) return;
  if (std::ranges::none_of(causes, BlocksRules)) return RuleChecker(causes, warnings).Check(value, nullptr);
  causes.push_back(InvalidCause(FieldOrNil(""), "null",
                                "some validation rules were not checked because the object was invalid; correct the "
                                "existing errors to complete validation"));
}

}  // namespace skiff::apiserver
