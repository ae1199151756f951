#include "apiserver/validation/validation.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "api/codec.h"
#include "api/json.h"
#include "api/managed/manager_name.h"
#include "apiserver/validation/name_prefix.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// "Invalid value: 3: must be even", less the parts that are empty.
Cause CauseOfParts(std::string_view reason, std::string field, std::initializer_list<std::string_view> parts) {
  std::string message;
  for (const std::string_view part : parts) {
    if (!part.empty()) message.append(message.empty() ? "" : ": ").append(part);
  }
  return {std::string(reason), std::move(message), std::move(field)};
}

void ValidateOwnerReferences(const meta::v1::ObjectMeta& metadata, const FieldPath& at) {
  const meta::v1::OwnerReference* controller = nullptr;
  for (const auto& owner : metadata.owner_references()) {
    const std::string& api_version = owner.api_version();
    if (api_version.empty() || api_version.ends_with('/') || std::ranges::count(api_version, '/') > 1) {
      at("apiVersion").Invalid(api_version, "version must not be empty");
    }
    if (owner.kind().empty()) at("kind").Invalid("", "must not be empty");
    if (owner.name().empty()) at("name").Invalid("", "must not be empty");
    if (owner.uid().empty()) at("uid").Invalid("", "must not be empty");
    if ((api_version == "v1" || api_version == "/v1") && owner.kind() == "Event")
      at.Invalid("an Event is disallowed from being an owner");
    if (!owner.controller()) continue;
    if (controller != nullptr) {
      at.Invalid(fmt::format("Only one reference can have Controller set to true: {}/{} and {}/{} both do",
                             controller->kind(), controller->name(), owner.kind(), owner.name()));
    }
    controller = &owner;
  }
}

void ValidateFinalizers(const meta::v1::ObjectMeta& metadata, const FieldPath& at) {
  for (const std::string& finalizer : metadata.finalizers()) at.Satisfies(finalizer, api::CheckQualifiedName);
  if (Contains(metadata.finalizers(), "orphan") && Contains(metadata.finalizers(), "foregroundDeletion")) {
    at.Invalid("finalizer orphan and foregroundDeletion cannot be both set");
  }
}

void ValidateManagedFields(const meta::v1::ObjectMeta& metadata, const FieldPath& parent) {
  ForEachAt(metadata.managed_fields(), parent, "managedFields", [](const auto& entry, const FieldPath& at) {
    constexpr size_t kMaxSubresourceBytes = 256;
    if (entry.manager().size() > api::kMaxManagerBytes) at("manager").TooLong(api::kMaxManagerBytes);
    if (std::ranges::any_of(entry.manager(), api::IsBarredFromManagerName))
      at("manager").Invalid(entry.manager(), "must have only printable characters");
    if (entry.subresource().size() > kMaxSubresourceBytes) at("subresource").TooLong(kMaxSubresourceBytes);
  });
}

std::string_view CheckConditionReason(std::string_view reason) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool valid = std::isalpha(static_cast<unsigned char>(reason.front())) != 0 && in_word(reason.back()) &&
                     std::ranges::all_of(reason, [&](char c) { return in_word(c) || c == ',' || c == ':'; });
  return valid ? "" : "must start with a letter, and have only letters, digits, '_', ',' and ':', as in NotReady";
}

void ValidateNewName(const meta::v1::ObjectMeta& metadata, api::NameCheck check, const FieldPath& at) {
  if (metadata.name().empty()) {
    at("name").Required("name or generateName is required");
  } else {
    at("name").Satisfies(metadata.name(), check);
  }
}

}  // namespace

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxShownLength = 512;
  size_t shown = std::min(text.size(), kMaxShownLength);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;  // Whole characters only.
  std::string quoted;
  api::AppendJsonString(quoted, text.substr(0, shown));
  return shown < text.size() ? quoted + "..." : quoted;
}

Cause InvalidCause(std::string field, std::string_view value, std::string_view detail) {
  return CauseOfParts("FieldValueInvalid", std::move(field), {"Invalid value", value, detail});
}

Cause TypeInvalidCause(std::string field, std::string_view value, std::string_view detail) {
  return CauseOfParts("FieldValueTypeInvalid", std::move(field), {"Invalid value", value, detail});
}

Cause RequiredCause(std::string field, std::string_view detail) {
  return CauseOfParts("FieldValueRequired", std::move(field), {"Required value", detail});
}

Cause ForbiddenCause(std::string field, std::string_view detail) {
  return CauseOfParts("FieldValueForbidden", std::move(field), {"Forbidden", detail});
}

Cause DuplicateCause(std::string field, std::string_view value) {
  return CauseOfParts("FieldValueDuplicate", std::move(field), {"Duplicate value", value});
}

Cause NotSupportedCause(std::string field, std::string_view value, std::string_view supported) {
  return CauseOfParts("FieldValueNotSupported", std::move(field),
                      {"Unsupported value", value, "supported values", supported});
}

Cause TooLongCause(std::string field, size_t most_bytes) {
  const std::string limit = fmt::format("may not be more than {} byte{}", most_bytes, most_bytes == 1 ? "" : "s");
  return CauseOfParts("FieldValueTooLong", std::move(field), {"Too long", limit});
}

Cause TooManyCause(std::string field, size_t count, size_t most) {
  const std::string limit = fmt::format("must have at most {} item{}", most, most == 1 ? "" : "s");
  return CauseOfParts("FieldValueTooMany", std::move(field), {"Too many", std::to_string(count), limit});
}

std::string FieldPath::Text() const {
  if (parent_ == nullptr) return "";
  std::string text = parent_->Text();
  if (index_ == kMapKey) return fmt::format("{}[{}]", text, name_);
  text.append(text.empty() || name_.empty() ? "" : ".").append(name_);
  return index_ == kNoIndex ? text : fmt::format("{}[{}]", text, index_);
}

void FieldPath::Invalid(std::string_view value, std::string_view detail) const {
  Add(InvalidCause(Text(), Quoted(value), detail));
}

void FieldPath::Invalid(int64_t value, std::string_view detail) const {
  Add(InvalidCause(Text(), std::to_string(value), detail));
}

void FieldPath::Invalid(std::string_view detail) const { Add(InvalidCause(Text(), "", detail)); }

void FieldPath::Required(std::string_view detail) const { Add(RequiredCause(Text(), detail)); }

void FieldPath::Forbidden(std::string_view detail) const { Add(ForbiddenCause(Text(), detail)); }

void FieldPath::Duplicate(std::string_view value) const { Add(DuplicateCause(Text(), Quoted(value))); }

void FieldPath::NotFound(std::string_view value) const {
  Add(CauseOfParts("FieldValueNotFound", Text(), {"Not found", Quoted(value)}));
}

void FieldPath::TooLong(size_t most_bytes) const { Add(TooLongCause(Text(), most_bytes)); }

bool FieldPath::Present(std::string_view value) const {
  if (value.empty()) Required();
  return !value.empty();
}

bool FieldPath::Satisfies(std::string_view value, api::NameCheck check) const {
  const std::string_view why = check(value);
  if (!why.empty()) Invalid(value, why);
  return why.empty();
}

bool FieldPath::OneOf(std::string_view value, std::initializer_list<std::string_view> supported) const {
  if (Contains(supported, value)) return true;
  std::string list;
  for (const std::string_view each : supported) list.append(list.empty() ? "" : ", ").append(Quoted(each));
  Add(NotSupportedCause(Text(), Quoted(value), list));
  return false;
}

bool FieldPath::AtLeast(int64_t value, int64_t least) const {
  if (value < least) Invalid(value, fmt::format("must be greater than or equal to {}", least));
  return value >= least;
}

bool FieldPath::Between(int64_t value, int64_t least, int64_t most) const {
  const bool within = value >= least && value <= most;
  if (!within) Invalid(value, fmt::format("must be between {} and {}, inclusive", least, most));
  return within;
}

bool FieldPath::AtMostItems(int count, int most) const {
  if (count > most) Add(TooManyCause(Text(), static_cast<size_t>(count), static_cast<size_t>(most)));
  return count <= most;
}

bool FieldPath::Immutable(bool unchanged) const {
  if (!unchanged) Invalid("field is immutable");
  return unchanged;
}

bool SeenNames::Has(std::string_view name) const {
  return Contains(std::span(first_).first(count_), name) || rest_.contains(name);
}

bool SeenNames::Insert(std::string_view name) {
  if (Has(name)) return false;
  if (count_ < first_.size()) {
    first_[count_++] = name;
  } else {
    rest_.insert(name);
  }
  return true;
}

void SeenNames::Unique(std::string_view name, const FieldPath& at) {
  if (!Insert(name)) at.Duplicate(name);
}

void ForbidSetFields(std::initializer_list<std::pair<std::string_view, bool>> fields, std::string_view why,
                     const FieldPath& at) {
  for (const auto& [name, set] : fields) {
    if (set) at(name).Forbidden(why);
  }
}

void ValidateLabels(const api::StringMap& labels, const FieldPath& at) {
  for (const auto& [key, value] : labels) {
    at.Satisfies(key, api::CheckQualifiedName);
    at.Satisfies(value, api::CheckLabelValue);
  }
}

void ValidateAnnotations(const api::StringMap& annotations, const FieldPath& at) {
  constexpr size_t kMaxBytes = 256 << 10;
  size_t bytes = 0;
  for (const auto& [key, value] : annotations) {
    // Unlike a label's, an annotation's prefix may have capitals.
    if (!api::CheckQualifiedName(key).empty()) {
      if (const auto why = api::CheckQualifiedName(Lower(key)); !why.empty()) at.Invalid(key, why);
    }
    bytes += key.size() + value.size();
  }
  if (bytes > kMaxBytes) at.TooLong(kMaxBytes);
}

void ValidateLabelSelector(const meta::v1::LabelSelector& selector, const FieldPath& at) {
  ValidateLabels(selector.match_labels(), at("matchLabels"));
  ForEachAt(selector.match_expressions(), at, "matchExpressions", [](const auto& expression, const FieldPath& here) {
    const std::string& op = expression.operator_();
    if (op == "In" || op == "NotIn") {
      if (expression.values().empty()) here("values").Required("In and NotIn need values");
    } else if (op == "Exists" || op == "DoesNotExist") {
      if (!expression.values().empty()) here("values").Forbidden("Exists and DoesNotExist take no values");
    } else {
      here("operator").Invalid(op, "not a valid selector operator");
    }
    here("key").Satisfies(expression.key(), api::CheckQualifiedName);
    ForEachAt(expression.values(), here, "values",
              [](const std::string& value, const FieldPath& place) { place.Satisfies(value, api::CheckLabelValue); });
  });
}

void ValidateConditions(const google::protobuf::RepeatedPtrField<meta::v1::Condition>& conditions,
                        const FieldPath& status) {
  constexpr size_t kMaxReasonBytes = 1024;
  constexpr size_t kMaxMessageBytes = 32 << 10;
  SeenNames types;
  ForEachAt(conditions, status, "conditions", [&](const meta::v1::Condition& condition, const FieldPath& at) {
    types.Unique(condition.type(), at("type"));
    at("type").Satisfies(condition.type(), api::CheckQualifiedName);
    at("status").OneOf(condition.status(), {"False", "True", "Unknown"});
    at("observedGeneration").AtLeast(condition.observed_generation(), 0);
    if (!condition.has_last_transition_time()) at("lastTransitionTime").Required();
    at("reason").PresentAnd(condition.reason(), CheckConditionReason);
    if (condition.reason().size() > kMaxReasonBytes) at("reason").TooLong(kMaxReasonBytes);
    if (condition.message().size() > kMaxMessageBytes) at("message").TooLong(kMaxMessageBytes);
  });
}

void ValidateMetadata(const Change& change, api::NameCheck name_check, const FieldPath& root) {
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(*change.object);
  const FieldPath at = root("metadata");
  if (change.old == nullptr) {
    ValidateNamePrefix(change, name_check, root);
    ValidateNewName(metadata, name_check, at);
    at("generation").AtLeast(metadata.generation(), 0);
    if (change.resource.namespaced) at("namespace").PresentAnd(metadata.namespace_(), api::CheckDnsLabel);
  }
  ValidateLabels(metadata.labels(), at("labels"));
  ValidateAnnotations(metadata.annotations(), at("annotations"));
  ValidateOwnerReferences(metadata, at("ownerReferences"));
  ValidateFinalizers(metadata, at("finalizers"));
  ValidateManagedFields(metadata, at);
  static constexpr std::string_view kTakeAnyFinalizer[] = {"admissionregistration.k8s.io", "apiregistration.k8s.io",
                                                           "coordination.k8s.io", "node.k8s.io", "policy"};
  if (change.resource.type.unstructured() || Contains(kTakeAnyFinalizer, change.resource.id.group)) return;
  ForEachAt(metadata.finalizers(), at, "finalizers", [](const std::string& finalizer, const FieldPath& here) {
    here.Satisfies(finalizer, CheckFinalizerDomain);
  });
}

std::string_view CheckFinalizerDomain(std::string_view finalizer) {
  const bool standard = finalizer == "kubernetes" || finalizer == "orphan" || finalizer == "foregroundDeletion";
  return standard || Contains(finalizer, '/') ? ""
                                              : "name is neither a standard finalizer name nor is it fully qualified";
}

std::string_view CheckDomainPrefixedPath(std::string_view text) {
  const auto [domain, path] = Cut(text, '/');
  const auto fits_path = [](unsigned char c) {
    return std::isalnum(c) != 0 || Contains(std::string_view("/-._~%!$&'()*+,;=:"), c);
  };
  const bool valid = api::CheckDnsSubdomain(domain).empty() && !path.empty() && std::ranges::all_of(path, fits_path);
  return valid ? "" : "must be a domain and a path, such as example.com/queue";
}

bool SameMessage(const api::Message& a, const api::Message& b) { return api::Encode(a) == api::Encode(b); }

bool SameStrings(const api::StringMap& a, const api::StringMap& b) {
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& entry) {
           const auto found = b.find(entry.first);
           return found != b.end() && found->second == entry.second;
         });
}

}  // namespace skiff::apiserver
