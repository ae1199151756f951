#include "apiserver/validation/rules.h"

#include <google/protobuf/descriptor.h>
#include <re2/re2.h>

#include <set>
#include <type_traits>

#include "apiserver/validation/volume_source.h"
#include "base/text.h"
#include "proto/options.pb.h"
#include "proto/rules.pb.h"

namespace skiff::apiserver {
namespace rules {
namespace {

using Field = google::protobuf::FieldDescriptor;

const opt::Rule& RuleOf(const Field& field) { return field.options().GetExtension(opt::rule); }

bool IsSet(const api::Message& holder, const Field& field) {
  const auto& reflection = *holder.GetReflection();
  return field.is_repeated() ? reflection.FieldSize(holder, &field) > 0 : reflection.HasField(holder, &field);
}

bool LeadsToRules(const Field& field) {
  if (field.message_type() == nullptr) return false;
  const auto* message = field.is_map() ? field.message_type()->map_value()->message_type() : field.message_type();
  for (int i = 0; message != nullptr && i < message->file()->dependency_count(); ++i) {
    if (message->file()->dependency(i) == opt::Rule::descriptor()->file()) return true;
  }
  return false;
}

// One that is always shown, or is inline, counts as there even while it is empty.
bool IsThere(const api::Message& holder, const Field& field) {
  return IsSet(holder, field) || field.options().GetExtension(opt::json) != opt::IF_PRESENT;
}

FieldPath PathOf(const Field& field, const FieldPath& holder) {
  return holder(field.options().GetExtension(opt::json) == opt::INLINE ? std::string_view() : field.json_name());
}

// `index` counts only in a list.
template <typename Message>
Message& Child(Message& holder, const Field& field, int index = 0) {
  const auto& reflection = *holder.GetReflection();
  if constexpr (std::is_const_v<Message>) {
    return field.is_repeated() ? reflection.GetRepeatedMessage(holder, &field, index)
                               : reflection.GetMessage(holder, &field);
  } else {
    return field.is_repeated() ? *reflection.MutableRepeatedMessage(&holder, &field, index)
                               : *reflection.MutableMessage(&holder, &field);
  }
}

// Calls visit(holder, field, the holder's path) for each field that has a rule, before entering it.
template <typename Message, typename Visit>
void Walk(Message& holder, const FieldPath& at, const Visit& visit) {
  for (int number = 0; number < holder.GetDescriptor()->field_count(); ++number) {
    const Field& field = *holder.GetDescriptor()->field(number);
    if (field.options().HasExtension(opt::rule)) visit(holder, field, at);
    if (!LeadsToRules(field)) continue;
    if (!field.is_repeated()) {
      if (IsThere(holder, field)) Walk(Child(holder, field), PathOf(field, at), visit);
      continue;
    }
    for (int i = 0; i < holder.GetReflection()->FieldSize(holder, &field); ++i) {
      Message& element = Child(holder, field, i);
      if (field.is_map()) {
        const std::string key = element.GetReflection()->GetString(element, field.message_type()->map_key());
        Walk(Child(element, *field.message_type()->map_value()), at(field.json_name()).Key(key), visit);
      } else {
        Walk(element, at(field.json_name(), i), visit);
      }
    }
  }
}

std::string_view CheckSemanticVersion(std::string_view text) {
  constexpr char kNumber[] = "(0|[1-9][0-9]*)";
  constexpr char kLabel[] = "(0|[1-9][0-9]*|[0-9]*[a-zA-Z-][0-9a-zA-Z-]*)";
  static const RE2 kVersion(
      fmt::format(R"({0}\.{0}\.{0}(-{1}(\.{1})*)?(\+[0-9a-zA-Z-]+(\.[0-9a-zA-Z-]+)*)?)", kNumber, kLabel));
  return RE2::FullMatch(std::string(text), kVersion) ? "" : "must be a semantic version, such as 1.2.3-rc.1";
}

void ValidatePoolName(std::string_view name, const FieldPath& at) {
  constexpr size_t kMaxBytes = 253;
  if (name.size() > kMaxBytes) at.TooLong(kMaxBytes);
  for (const std::string_view part : Split(name, '/')) at.Satisfies(part, api::CheckDnsSubdomain);
}

void ValidateFormat(std::string_view text, opt::Format format, const FieldPath& at) {
  if (format == opt::DNS_LABEL) at.Satisfies(text, api::CheckDnsLabel);
  if (format == opt::DNS_SUBDOMAIN) at.Satisfies(text, api::CheckDnsSubdomain);
  if (format == opt::PATH_SEGMENT) at.Satisfies(text, api::CheckPathSegment);
  if (format == opt::QUALIFIED_NAME) at.Satisfies(text, api::CheckQualifiedName);
  if (format == opt::SEMANTIC_VERSION) at.Satisfies(text, CheckSemanticVersion);
  if (format == opt::POOL_NAME) ValidatePoolName(text, at);
  if (format == opt::DRIVER_NAME) ValidateCsiDriverName(text, at);
}

void ValidateText(std::string_view text, const opt::Rule& rule, const FieldPath& at) {
  if (rule.max_size() > 0 && std::ssize(text) > rule.max_size()) at.TooLong(static_cast<size_t>(rule.max_size()));
  ValidateFormat(text, rule.format(), at);
  const std::vector<std::string_view> supported = Split(rule.one_of(), ' ');
  if (supported.empty() || Contains(supported, text)) return;
  at.Add(NotSupportedCause(at.Text(), Quoted(text), fmt::format(R"("{}")", fmt::join(supported, R"(", ")"))));
}

void ValidateNumber(int64_t number, const opt::Rule& rule, const FieldPath& at) {
  if (rule.max() != 0) {
    at.Between(number, rule.min(), rule.max());
  } else if (rule.has_min()) {
    at.AtLeast(number, rule.min());
  }
}

void ValidateEmbeddedObject(std::string_view json, const opt::Rule& rule, const FieldPath& at) {
  if (std::ssize(json) > rule.max_size()) return at.TooLong(static_cast<size_t>(rule.max_size()));
  if (!Trim(json).starts_with('{')) at.Invalid("must be a JSON object");
}

void ValidateList(const api::Message& holder, const Field& field, const FieldPath& parent) {
  const opt::Rule& rule = RuleOf(field);
  const FieldPath at = PathOf(field, parent);
  const int size = holder.GetReflection()->FieldSize(holder, &field);
  if (rule.max_size() > 0) at.AtMostItems(size, rule.max_size());
  for (int i = 0; rule.wildcard_alone() && size > 1 && i < size; ++i) {
    if (holder.GetReflection()->GetRepeatedString(holder, &field, i) == "*")
      return at.Invalid("if '*' is present, there may be nothing else");
  }
  if (rule.unique_by().empty()) return;
  const Field* key = field.message_type()->FindFieldByCamelcaseName(rule.unique_by());
  std::set<std::string> seen;
  for (int i = 0; i < size; ++i) {
    const api::Message& element = Child(holder, field, i);
    const std::string value = element.GetReflection()->GetString(element, key);
    if (!seen.insert(value).second) parent(field.json_name(), i)(rule.unique_by()).Duplicate(value);
  }
}

void ValidateField(const api::Message& holder, const Field& field, const FieldPath& parent) {
  const opt::Rule& rule = RuleOf(field);
  const FieldPath at = PathOf(field, parent);
  const auto& reflection = *holder.GetReflection();
  if (!IsSet(holder, field)) {
    if (rule.present()) return at.Required();
    if (!field.options().GetExtension(opt::required)) return;
  }
  if (field.is_repeated()) {
    ValidateList(holder, field, parent);
  } else if (field.type() == Field::TYPE_STRING) {
    ValidateText(reflection.GetString(holder, &field), rule, at);
  } else if (field.type() == Field::TYPE_INT32) {
    ValidateNumber(reflection.GetInt32(holder, &field), rule, at);
  } else if (field.type() == Field::TYPE_INT64) {
    ValidateNumber(reflection.GetInt64(holder, &field), rule, at);
  } else if (rule.format() == opt::JSON_OBJECT) {
    ValidateEmbeddedObject(static_cast<const meta::v1::RawExtension&>(Child(holder, field)).raw(), rule, at);
  }
}

void DefaultField(api::Message& holder, const Field& field, const FieldPath& /*at*/) {
  const std::string& value = RuleOf(field).default_();
  if (value.empty() || IsSet(holder, field)) return;
  if (field.type() == Field::TYPE_STRING) {
    holder.GetReflection()->SetString(&holder, &field, value);
  } else {
    holder.GetReflection()->SetInt32(&holder, &field, ParseInteger<int32_t>(value).value_or(0));
  }
}

// Of a message or a string.
bool SameField(const api::Message& a, const api::Message& b, const Field& field) {
  if (field.message_type() != nullptr) return SameMessage(Child(a, field), Child(b, field));
  return a.GetReflection()->GetString(a, &field) == b.GetReflection()->GetString(b, &field);
}

}  // namespace
}  // namespace rules

void ApplyRuleDefaults(api::Message& message) {
  std::vector<Cause> none;
  rules::Walk(message, FieldPath(none), rules::DefaultField);
}

void ValidateRules(const api::Message& message, const FieldPath& at) { rules::Walk(message, at, rules::ValidateField); }

void ValidateImmutableFields(const api::Message& message, const api::Message& old, const FieldPath& at) {
  for (int number = 0; number < message.GetDescriptor()->field_count(); ++number) {
    const rules::Field& field = *message.GetDescriptor()->field(number);
    if (field.is_repeated()) continue;
    if (rules::RuleOf(field).immutable()) {
      rules::PathOf(field, at).Immutable(rules::SameField(message, old, field));
    } else if (rules::LeadsToRules(field)) {
      ValidateImmutableFields(rules::Child(message, field), rules::Child(old, field), rules::PathOf(field, at));
    }
  }
}

void ForEachGatedField(api::Message& message, const FieldPath& at, const GatedFieldVisitor& visit) {
  rules::Walk(message, at, [&](api::Message& holder, const rules::Field& field, const FieldPath& here) {
    const std::string& gate = rules::RuleOf(field).gate();
    if (!gate.empty() && rules::IsSet(holder, field)) visit(holder, field.json_name(), gate, here);
  });
}

}  // namespace skiff::apiserver
