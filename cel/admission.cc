#include "cel/admission.h"

#include <utility>

#include "base/text.h"
#include "cel/activation.h"
#include "cel/types.h"

namespace skiff::cel {
namespace {

// `texts` names further fields, all strings, between spaces.
ShapePtr RecordShapeOf(std::string_view name, std::string_view texts,
                       std::initializer_list<std::pair<std::string_view, Type>> others = {}) {
  Shape record{.kind = Kind::kMap, .record = true, .name = fmt::format("kubernetes.{}", name)};
  for (const std::string_view text : Split(texts, ' ')) record.fields.emplace(text, Type(Kind::kString).shape);
  for (const auto& [field, type] : others) record.fields.emplace(field, type.shape);
  return std::make_shared<const Shape>(std::move(record));
}

ShapePtr AdmissionRequestShape() {
  using enum Kind;
  const ShapePtr kind = RecordShapeOf("GroupVersionKind", "group version kind");
  const ShapePtr resource = RecordShapeOf("GroupVersionResource", "group version resource");
  const ShapePtr texts = ListOf(kString);
  const ShapePtr user =
      RecordShapeOf("UserInfo", "username uid", {{"groups", texts}, {"extra", MapOf(kString, texts)}});
  return RecordShapeOf("AdmissionRequest", "subResource requestSubResource name namespace operation",
                       {{"kind", kind},
                        {"requestKind", kind},
                        {"resource", resource},
                        {"requestResource", resource},
                        {"userInfo", user},
                        {"dryRun", kBool},
                        {"options", kAny}});
}

ShapePtr NamespaceObjectShape() {
  using enum Kind;
  const ShapePtr metadata = RecordShapeOf("NamespaceMetadata", "name generateName namespace UID resourceVersion",
                                          {{"labels", MapOf(kString, kString)},
                                           {"annotations", MapOf(kString, kString)},
                                           {"finalizers", ListOf(kString)},
                                           {"generation", kInt},
                                           {"deletionGracePeriodSeconds", kInt},
                                           {"creationTimestamp", kTimestamp},
                                           {"deletionTimestamp", kTimestamp}});
  const ShapePtr condition =
      RecordShapeOf("NamespaceCondition", "type status reason message", {{"lastTransitionTime", kTimestamp}});
  return RecordShapeOf("Namespace", "",
                       {{"metadata", metadata},
                        {"spec", RecordShapeOf("NamespaceSpec", "", {{"finalizers", ListOf(kString)}})},
                        {"status", RecordShapeOf("NamespaceStatus", "phase", {{"conditions", ListOf(condition)}})}});
}

// Kubernetes keeps only CEL's basic types in the type of a policy's variable.
ShapePtr BasicTypeOf(const Type& type) {
  const Shape& shape = *type.shape;
  if (shape.record || shape.kind > Kind::kTimestamp) return DynShape();
  if (shape.kind == Kind::kMap) return MapOf(BasicTypeOf(shape.keys), BasicTypeOf(shape.items));
  return shape.kind == Kind::kList ? ListOf(BasicTypeOf(shape.items)) : type.shape;
}

}  // namespace

AdmissionCompiler::AdmissionCompiler(Compiling purpose, bool has_params, ShapePtr object, ShapePtr params)
    : purpose_(purpose),
      has_params_(has_params),
      object_(std::move(object)),
      params_(std::move(params)),
      variables_(std::make_shared<Shape>(Shape{.kind = Kind::kVariables, .record = true})) {}

Result<Program> AdmissionCompiler::Compile(std::string_view source, std::initializer_list<Kind> results,
                                           std::string_view withheld) const {
  static const auto* const request = new ShapePtr(AdmissionRequestShape());
  static const auto* const home = new ShapePtr(NamespaceObjectShape());
  Variable declared[] = {{"object", object_},
                         {"oldObject", object_},
                         {"request", *request},
                         {"namespaceObject", *home},
                         {has_params_ ? "params" : "", params_},
                         {"authorizer", AuthorizerShape()},
                         {"variables", variables_}};
  for (Variable& variable : declared) {
    if (variable.name == withheld) variable.name.clear();
  }
  Result<Program> program = Program::CompileLeniently(source, declared);
  if (!program.ok()) return Within("compilation failed", program.error());
  if (purpose_ == Compiling::kToRun) return program;
  if (program->refusal()) return Within("compilation failed", *program->refusal());
  if (results.size() == 0 || Contains(results, program->result())) return program;
  std::vector<std::string_view> names;
  for (const Kind kind : results) names.push_back(KindName(kind));
  return Fail(Reason::kInvalid, "must evaluate to {} but got {}",
              names.size() == 1 ? std::string(names[0]) : fmt::format("one of [{}]", fmt::join(names, " ")),
              TypeName(program->result_shape(), declared));
}

void AdmissionCompiler::Declare(const std::string& name, const Result<Program>& expression) {
  variables_->fields[name] =
      expression.ok() && !expression->refusal() ? BasicTypeOf(expression->result_shape()) : DynShape();
}

std::vector<Value> AdmissionVariables(const boost::json::value& request, const boost::json::value& namespace_object,
                                      const boost::json::value& params, Value authorizer) {
  const Value whole = Value::FromJson(request);
  return {*whole.FindField("object"),          *whole.FindField("oldObject"), whole,
          Value::FromJson(namespace_object),   Value::FromJson(params),       std::move(authorizer),
          Value::Textual(Kind::kVariables, "")};
}

}  // namespace skiff::cel
