#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <utility>

#include "api/json.h"
#include "api/selector/selector.h"
#include "api/wire.h"
#include "base/text.h"

namespace skiff::api {
namespace {

using SelectorRoute = std::vector<const google::protobuf::FieldDescriptor*>;

// The pieces between commas that no backslash escapes.
std::vector<std::string_view> SelectorTerms(std::string_view text) {
  std::vector<std::string_view> terms;
  size_t start = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == ',') {
      terms.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  terms.push_back(text.substr(start));
  std::erase(terms, "");
  return terms;
}

Result<std::string> UnescapeSelectorValue(std::string_view text) {
  std::string value;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '\\';
    at += escaped ? 1 : 0;
    if (at == text.size() || escaped != Contains(std::string_view("\\,="), text[at])) {
      return Fail(Reason::kBadRequest, R"(invalid field selector: write \\, \, and \= and no other escapes, in "{}")",
                  Printable(text));
    }
    value += text[at];
  }
  return value;
}

// A few fields are selected by a name that is not their path.
std::vector<std::string_view> PathsOfSelectable(std::string_view field) {
  if (field == "source") return {"source.component", "reportingComponent"};
  if (field == "status.successful") return {"status.succeeded"};
  if (field == "status.podIPs") return {"status.podIP"};
  if (field == "spec.host") return {"spec.nodeName"};
  if (field == "name") return {"metadata.name"};
  return {field};
}

// Empty unless the message has such a field.
SelectorRoute RouteTo(const google::protobuf::Descriptor* message, std::string_view path) {
  SelectorRoute route;
  for (const std::string_view step : Split(path, '.')) {
    const google::protobuf::FieldDescriptor* found = nullptr;
    for (int i = 0; message != nullptr && i < message->field_count(); ++i) {
      if (message->field(i)->json_name() == step) found = message->field(i);
    }
    if (found == nullptr) return {};
    route.push_back(found);
    message = found->message_type();
  }
  return route;
}

// `number` holds the text of a number, which the bytes do not.
std::string_view TextAlong(const SelectorRoute& route, std::string_view object, std::string& number) {
  wire::Field field{.bytes = object};
  for (const auto* step : route) field = wire::Find(field.bytes, static_cast<uint32_t>(step->number()));
  switch (route.back()->cpp_type()) {
    case google::protobuf::FieldDescriptor::CPPTYPE_STRING:
      return field.bytes;
    case google::protobuf::FieldDescriptor::CPPTYPE_BOOL:
      return field.integer != 0 ? "true" : "false";
    default:
      number = std::to_string(static_cast<int64_t>(field.integer));
      return number;
  }
}

std::string UnstructuredTextAt(std::string_view object, std::string_view path) {
  const Result<Json> content = ParseJson(wire::Find(object, meta::v1::Unstructured::kContentFieldNumber).bytes);
  const Json* value = content.ok() ? Find(*content, path) : nullptr;
  if (value == nullptr || value->is_null()) return "";
  return value->is_string() ? std::string(value->get_string()) : JsonText(*value);
}

}  // namespace

Result<FieldSelector> FieldSelector::Parse(const Resource& resource, std::string_view text) {
  FieldSelector selector;
  for (const std::string_view piece : SelectorTerms(text)) {
    const size_t equals = piece.find('=');
    if (equals == std::string_view::npos) {
      return Fail(Reason::kBadRequest, "invalid selector: '{}'; can't understand '{}'", Printable(text),
                  Printable(piece));
    }
    Term term;
    term.negated = piece.substr(0, equals).ends_with('!');
    term.field = piece.substr(0, equals - (term.negated ? 1 : 0));
    const bool doubled = !term.negated && piece.substr(equals).starts_with("==");
    term.value = SKIFF_TRY(UnescapeSelectorValue(piece.substr(equals + (doubled ? 2 : 1))));

    const bool in_metadata = term.field == "metadata.name" || term.field == "metadata.namespace";
    const bool in_json = !in_metadata && resource.type.unstructured();
    for (const std::string_view path : PathsOfSelectable(term.field)) {
      Route route = in_json ? Route() : RouteTo(resource.type.prototype->GetDescriptor(), path);
      if (!route.empty()) term.routes.push_back(std::move(route));
    }
    if ((!in_metadata && !Contains(resource.selectable_fields, term.field)) || (!in_json && term.routes.empty())) {
      return Fail(Reason::kBadRequest, "field label not supported: {}", Printable(term.field));
    }
    selector.terms_.push_back(std::move(term));
  }
  return selector;
}

bool FieldSelector::empty() const { return terms_.empty(); }

std::string FieldSelector::Term::ValueIn(std::string_view object) const {
  if (routes.empty()) return UnstructuredTextAt(object, field);
  std::string number;
  for (const Route& route : routes) {
    if (const std::string_view text = TextAlong(route, object, number); !text.empty()) return std::string(text);
  }
  return "";
}

bool FieldSelector::Matches(std::string_view object) const {
  return std::ranges::all_of(terms_,
                             [&](const Term& term) { return (term.ValueIn(object) == term.value) != term.negated; });
}

std::vector<FieldSelector::Equality> FieldSelector::Equalities() const {
  std::vector<Equality> equalities;
  for (const Term& term : terms_) {
    if (!term.negated) equalities.push_back({term.field, term.value, std::bind_front(&Term::ValueIn, term)});
  }
  return equalities;
}

std::string_view FieldSelector::ExactName() const {
  const auto found =
      std::ranges::find_if(terms_, [](const Term& term) { return !term.negated && term.field == "metadata.name"; });
  return found == terms_.end() ? std::string_view() : found->value;
}

}  // namespace skiff::api
