#include "apiserver/openapi/documents.h"

#include "apiserver/openapi/definitions.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

using api::JsonArray;
using api::JsonObject;

struct OpenApiVerb {
  std::string_view verb;
  std::string_view method;
  std::string_view action;
  bool on_collection;
  std::string_view parameters;
};

constexpr OpenApiVerb kOpenApiVerbs[] = {
    {"list", "get", "list", true,
     "allowWatchBookmarks continue fieldSelector labelSelector limit resourceVersion resourceVersionMatch "
     "sendInitialEvents timeoutSeconds watch"},
    {"create", "post", "post", true, "dryRun fieldManager fieldValidation"},
    {"deletecollection", "delete", "deletecollection", true,
     "dryRun fieldSelector gracePeriodSeconds labelSelector propagationPolicy"},
    {"get", "get", "get", false, ""},
    {"update", "put", "put", false, "dryRun fieldManager fieldValidation"},
    {"patch", "patch", "patch", false, "dryRun fieldManager fieldValidation force"},
    {"delete", "delete", "delete", false, "dryRun gracePeriodSeconds propagationPolicy"},
};

JsonObject OpenApiParameter(std::string_view name, std::string_view place) {
  const bool flag = name == "watch" || name == "force" || name == "allowWatchBookmarks" || name == "sendInitialEvents";
  const bool number = name == "limit" || name.ends_with("Seconds");
  JsonObject parameter = {{"name", name}, {"in", place}};
  parameter["schema"] = JsonObject{{"type", flag ? "boolean" : number ? "integer" : "string"}};
  if (place == "path") parameter["required"] = true;
  return parameter;
}

JsonObject OpenApiContent(std::string_view media_type, const JsonObject& schema) {
  return {{media_type, JsonObject{{"schema", schema}}}};
}

// kubectl picks its kind of patch from these.
JsonObject PatchMediaTypes(const api::Type& type) {
  JsonObject content;
  for (const std::string_view patch : {"apply-patch+yaml", "json-patch+json", "merge-patch+json"}) {
    content[fmt::format("application/{}", patch)] = JsonObject();
  }
  if (!type.unstructured()) content["application/strategic-merge-patch+json"] = JsonObject();
  return content;
}

class OpenApiPaths {
 public:
  explicit OpenApiPaths(OpenApiDefinitions& definitions) : definitions_(definitions) {}

  JsonObject Take() { return std::move(paths_); }

  void Add(const Kind& kind) {
    const api::Resource& resource = kind.resource;
    const std::string root = GroupVersionPath(resource.id);
    const std::string collection = root + (resource.namespaced ? "/namespaces/{namespace}/" : "/") + resource.id.name;
    const std::string item = collection + "/{name}";
    const JsonObject object = definitions_.AddKind(kind);
    for (const OpenApiVerb& verb : kOpenApiVerbs) {
      if (Contains(resource.verbs, verb.verb)) {
        const bool list = verb.verb == "list";
        const JsonObject schema = list ? definitions_.AddList(resource) : object;
        AddOperation(verb.on_collection ? collection : item, verb, resource.type, schema);
        if (list && resource.namespaced) AddOperation(root + "/" + resource.id.name, verb, resource.type, schema);
      }
      for (const api::Subresource& subresource : resource.subresources) {
        if (!Contains(subresource.verbs, verb.verb)) continue;
        const bool whole = subresource.type.kind == resource.type.kind;
        AddOperation(item + "/" + subresource.name, verb, subresource.type,
                     whole ? object : definitions_.AddType(subresource.type));
      }
    }
  }

 private:
  void AddOperation(const std::string& path, const OpenApiVerb& verb, const api::Type& type, const JsonObject& schema) {
    JsonObject operation = {{"x-kubernetes-action", verb.action},
                            {"x-kubernetes-group-version-kind", GroupVersionKind(type.api_version, type.kind)}};
    JsonArray& parameters = operation["parameters"].emplace_array();
    for (const std::string_view name : Split(verb.parameters, ' '))
      parameters.push_back(OpenApiParameter(name, "query"));
    const JsonObject content = OpenApiContent("application/json", schema);
    if (verb.method.starts_with('p')) {
      operation["requestBody"] =
          JsonObject{{"required", true}, {"content", verb.method == "patch" ? PatchMediaTypes(type) : content}};
    }
    JsonObject response = {{"description", "Success."}};
    if (verb.method != "delete") response["content"] = content;
    operation["responses"] = JsonObject{{verb.method == "post" ? "201" : "200", std::move(response)}};
    PathItem(path)[verb.method] = std::move(operation);
  }

  JsonObject& PathItem(const std::string& path) {
    api::Json& item = paths_[path];
    if (item.is_object()) return item.get_object();
    JsonArray& parameters = item.emplace_object()["parameters"].emplace_array();
    for (const std::string_view part : Split(path, '/')) {
      if (part.starts_with('{')) parameters.push_back(OpenApiParameter(part.substr(1, part.size() - 2), "path"));
    }
    return item.get_object();
  }

  OpenApiDefinitions& definitions_;
  JsonObject paths_;
};

JsonObject OpenApiInfo() { return {{"title", "Kubernetes"}, {"version", "1.34"}}; }

}  // namespace

std::string GroupVersionPath(const api::ResourceId& id) {
  return (id.group.empty() ? "/api/" : "/apis/") + id.ApiVersion();
}

api::Json OpenApiV3Document(const Kinds& kinds) {
  OpenApiDefinitions definitions(OpenApiDefinitions::Version::kV3);
  OpenApiPaths paths(definitions);
  for (const KindPtr& kind : kinds) paths.Add(*kind);
  JsonObject document = {{"openapi", "3.0.0"}, {"info", OpenApiInfo()}};
  document["paths"] = paths.Take();
  document["components"].emplace_object()["schemas"] = definitions.Take();
  return document;
}

api::Json OpenApiV2Document(const Kinds& kinds) {
  OpenApiDefinitions definitions(OpenApiDefinitions::Version::kV2);
  for (const KindPtr& kind : kinds) {
    definitions.AddKind(*kind);
    if (Contains(kind->resource.verbs, "list")) definitions.AddList(kind->resource);
  }
  JsonObject document = {{"swagger", "2.0"}, {"info", OpenApiInfo()}, {"paths", JsonObject()}};
  document["definitions"] = definitions.Take();
  return document;
}

}  // namespace skiff::apiserver
