// `authorizer`, with which admission asks what someone may do. A check that is being built is kept as JSON text.

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <initializer_list>
#include <utility>

#include "base/text.h"
#include "cel/activation.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

using CheckAttributes = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// The value as one of another kind, with these attributes set.
Value WithAttributes(std::string_view text, Kind kind, CheckAttributes attributes) {
  boost::json::object all = boost::json::parse(text).as_object();
  for (const auto& [key, value] : attributes) all[key] = WellFormed(value);
  return Value::Textual(kind, boost::json::serialize(all));
}

std::string AttributeOf(const Value& value, std::string_view key) {
  const boost::json::value all = boost::json::parse(value.text());
  const boost::json::value* found = all.as_object().if_contains(key);
  return found != nullptr ? std::string(found->as_string()) : "";
}

Value SetAttribute(const Arguments& a, Kind kind, std::string_view key) {
  return WithAttributes(a.Scan(0), kind, {{key, a.Scan(1)}});
}

Value RequireAttribute(const Arguments& a, Kind kind, std::string_view key) {
  return Trim(a[1].text()).empty() ? Value::Failure(fmt::format("{} must not be empty", key))
                                   : SetAttribute(a, kind, key);
}

Value CheckOfGroup(const Arguments& a) {
  return WithAttributes(a.Scan(0), Kind::kGroupCheck,
                        {{"group", a.Scan(1)}, {"subresource", ""}, {"namespace", ""}, {"name", ""}});
}

Value AuthorizerOfAccount(const Arguments& a) {
  if (a[1].text().empty() || a[2].text().empty()) return Value::Failure("invalid service account");
  return WithAttributes(a.Scan(0), Kind::kAuthorizer, {{"accountNamespace", a.Scan(1)}, {"accountName", a.Scan(2)}});
}

Value DecideAccess(const Arguments& a) {
  if (a.activation == nullptr) return Value::Failure("there is no authorizer");
  const auto at = [&](std::string_view key) { return AttributeOf(a[0], key); };
  const AccessDecision decision =
      a.activation->Authorize({std::string(a[1].text()), at("path"), at("group"), at("resource"), at("subresource"),
                               at("namespace"), at("name"), at("accountNamespace"), at("accountName")});
  return WithAttributes(
      "{}", Kind::kDecision,
      {{"allowed", decision.allowed ? "yes" : ""}, {"reason", decision.reason}, {"error", decision.error}});
}

}  // namespace

ShapePtr AuthorizerShape() {
  Shape shape{.kind = Kind::kAuthorizer, .record = true};
  shape.fields.emplace("requestResource", ShapeOf(Kind::kResourceCheck));
  return std::make_shared<const Shape>(std::move(shape));
}

Value AuthorizerValue(const AccessCheck& request) {
  return WithAttributes("{}", Kind::kAuthorizer,
                        {{"group", request.group},
                         {"resource", request.resource},
                         {"subresource", request.subresource},
                         {"namespace", request.namespace_name},
                         {"name", request.name}});
}

Library AuthorizerLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  const auto narrowing = [](std::string_view name, Value (*call)(A)) {
    return Overload{kMethod, name, {kResourceCheck, kString}, kResourceCheck, call};
  };
  return {
      {kMethod, "serviceAccount", {kAuthorizer, kString, kString}, kAuthorizer, AuthorizerOfAccount},
      {kMethod,
       "path",
       {kAuthorizer, kString},
       kPathCheck,
       [](A a) { return RequireAttribute(a, kPathCheck, "path"); }},
      {kMethod, "group", {kAuthorizer, kString}, kGroupCheck, CheckOfGroup},
      {kMethod,
       "resource",
       {kGroupCheck, kString},
       kResourceCheck,
       [](A a) { return RequireAttribute(a, kResourceCheck, "resource"); }},
      narrowing("subresource", [](A a) { return SetAttribute(a, kResourceCheck, "subresource"); }),
      narrowing("namespace", [](A a) { return SetAttribute(a, kResourceCheck, "namespace"); }),
      narrowing("name", [](A a) { return SetAttribute(a, kResourceCheck, "name"); }),
      // RBAC takes no account of selectors.
      narrowing("fieldSelector", [](A a) { return a[0]; }),
      narrowing("labelSelector", [](A a) { return a[0]; }),
      {kMethod, "check", {kPathCheck, kString}, kDecision, DecideAccess},
      {kMethod, "check", {kResourceCheck, kString}, kDecision, DecideAccess},
      {kMethod, "allowed", {kDecision}, kBool, [](A a) { return Value::Bool(!AttributeOf(a[0], "allowed").empty()); }},
      {kMethod, "errored", {kDecision}, kBool, [](A a) { return Value::Bool(!AttributeOf(a[0], "error").empty()); }},
      {kMethod, "reason", {kDecision}, kString, [](A a) { return Value::String(AttributeOf(a[0], "reason")); }},
      {kMethod, "error", {kDecision}, kString, [](A a) { return Value::String(AttributeOf(a[0], "error")); }},
  };
}

}  // namespace skiff::cel
