// One object with a list or a map of N items.

#include "base/text.h"
#include "e2e/bench/growth.h"
#include "e2e/bench/growth_manifests.h"

namespace skiff::bench {
namespace {

enum class ItemsAre { kValid, kRepeated, kInvalid };

struct LargeObject {
  std::string path;  // Of the collection.
  std::string body;  // Of an object called "large", where <TEXT> stands for N items like TEXT.
  ItemsAre items = ItemsAre::kValid;
  std::string schema;  // Of the spec, if it is a widget.
};

std::string WithItems(std::string_view text, size_t count) {
  std::string expanded;
  while (!text.empty()) {
    const auto [before, rest] = Cut(text, '<');
    const auto [item, after] = Cut(rest, '>');
    expanded.append(before).append(item.empty() ? "" : Items(count, item));
    text = after;
  }
  return expanded;
}

// It is created, written back in each way, changed a little and deleted. An apply takes no repeated keys.
void WriteLargeObject(const LargeObject& object, Trial& trial) {
  const bool custom = !object.schema.empty();
  if (custom) trial.Send(Post(kDefinitionsPath, WidgetDefinition(WithItems(object.schema, trial.n))));
  const std::string body = WithItems(object.body, trial.n);
  const std::string path = object.path + "/large";
  trial.Start();
  if (object.items == ItemsAre::kInvalid) return trial.SendInvalid(Post(object.path, body));
  trial.Send(Post(object.path, body));
  trial.Settle();
  trial.Send(Patch(path, body, custom ? "merge" : "strategic-merge"));
  if (object.items == ItemsAre::kValid) trial.Send(Patch(path, body, "apply"));
  trial.Send(Patch(path, R"({"metadata":{"annotations":{"changed":"yes"}}})"));
  net::HttpRequest as_table = Get(path);
  as_table.headers.emplace_back("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io");
  trial.Send(as_table);
  trial.Send(Delete(path));
}

GrowthWork Large(std::string_view name, size_t items, LargeObject object) {
  return {name, items, std::bind_front(WriteLargeObject, std::move(object))};
}

LargeObject LargeOf(std::string path, std::string_view api_version, std::string_view kind, std::string_view metadata,
                    std::string_view more, ItemsAre items = ItemsAre::kValid) {
  return {std::move(path),
          Named("large", metadata, fmt::format(R"(,"apiVersion":"{}","kind":"{}"{})", api_version, kind, more)), items};
}

LargeObject LargeMetadata(std::string_view metadata) {
  return LargeOf(Core("configmaps"), "v1", "ConfigMap", metadata, "");
}

LargeObject LargePod(std::string_view container, std::string_view spec = "", ItemsAre items = ItemsAre::kValid) {
  return LargeOf(Core("pods"), "v1", "Pod", "",
                 fmt::format(R"(,"spec":{{"containers":[{{"name":"a","image":"a"{}}}]{}}})", container, spec), items);
}

LargeObject LargeWidget(std::string_view spec, std::string_view schema, ItemsAre items = ItemsAre::kValid) {
  return {kWidgetsPath, Widget("large", "", fmt::format(R"(,"spec":{})", spec)), items, std::string(schema)};
}

// N operations on a widget with a list of 10 N.
GrowthWork JsonPatchOf(std::string_view name, std::string_view operations) {
  return {name, 500, [operations](Trial& trial) {
            trial.Send(Post(kDefinitionsPath, WidgetDefinition()));
            trial.Send(Post(kWidgetsPath, Widget("w", "", WithItems(R"(,"spec":{"a":[<[#]>],"b":{}})", 10 * trial.n))));
            const std::string patch = fmt::format("[{}]", Items(trial.n, operations));
            trial.Start();
            trial.Send(Patch(std::string(kWidgetsPath) + "/w", patch, "json"));
          }};
}

constexpr char kKeyedListSchema[] =
    R"({"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["k"],
"items":{"type":"object","required":["k"],"properties":{"k":{"type":"integer"}},
"x-kubernetes-validations":[{"rule":"self.k == oldSelf.k"}]},"maxItems":100000})";
constexpr char kSetSchema[] = R"({"type":"array","x-kubernetes-list-type":"set","items":{"type":"integer"}})";

}  // namespace

std::vector<GrowthWork> ObjectGrowthWorks() {
  return {
      Large("labels", 1000, LargeMetadata(R"(,"labels":{<"k#":"v">})")),
      Large("finalizers", 1000, LargeMetadata(R"(,"finalizers":[<"a.io/f#">])")),
      Large("owners", 500,
            LargeMetadata(R"(,"ownerReferences":[<{"apiVersion":"a.io/v1","kind":"A","name":"a#","uid":"#"}>])")),
      Large("data", 1000, LargeOf(Core("configmaps"), "v1", "ConfigMap", "", R"(,"data":{<"k#":"v">})")),
      Large("unknown-fields", 2000,
            LargeOf(Core("configmaps"), "v1", "ConfigMap", "", R"(,<"k#":1>)", ItemsAre::kRepeated)),
      Large("env", 1000, LargePod(R"json(,"env":[<{"name":"V#","value":"$(V1)"}>])json")),
      Large("env-missing", 500,
            LargePod(R"(,"env":[<{"name":"V#","valueFrom":{"secretKeyRef":{"name":"s#","key":"a"}}}>])")),
      Large("env-repeated", 1000, LargePod(R"(,"env":[<{"name":"V","value":"a"}>])", "", ItemsAre::kRepeated)),
      Large("env-invalid", 2000, LargePod(R"(,"env":[<{"name":"=#"}>])", "", ItemsAre::kInvalid)),
      Large("ports", 500, LargePod(R"(,"ports":[<{"name":"p#","containerPort":#,"hostPort":#}>])")),
      Large("ports-repeated", 1000, LargePod(R"(,"ports":[<{"containerPort":80}>])", "", ItemsAre::kRepeated)),
      Large("volumes", 500,
            LargePod(R"(,"volumeMounts":[<{"name":"v#","mountPath":"/#"}>])",
                     R"(,"volumes":[<{"name":"v#","emptyDir":{}}>])")),
      Large("containers", 100,
            LargePod(R"(},<{"name":"c#","image":"a"}>,{"name":"z","image":"a")",
                     R"(,"initContainers":[<{"name":"i#","image":"a"}>])")),
      Large("tolerations", 1000, LargePod("", R"(,"tolerations":[<{"key":"k#","operator":"Exists"}>])")),
      Large("resource-claims", 500,
            LargePod(R"(,"resources":{"claims":[<{"name":"c#"}>]})",
                     R"(,"resourceClaims":[<{"name":"c#","resourceClaimName":"a"}>])")),
      Large(
          "spread-constraints", 500,
          LargePod(
              "",
              R"(,"topologySpreadConstraints":[<{"maxSkew":1,"topologyKey":"k#","whenUnsatisfiable":"DoNotSchedule"}>])")),
      Large("selector", 300,
            LargeOf(Grouped("apps/v1", "deployments"), "apps/v1", "Deployment", "",
                    R"(,"spec":{"selector":{"matchLabels":{<"k#":"v">}},"template":{"metadata":{"labels":{<"k#":"v">}},
"spec":{"containers":[{"name":"a","image":"a"}]}}})")),
      Large("service-ports", 200,
            LargeOf(Core("services"), "v1", "Service", "",
                    R"(,"spec":{"type":"NodePort","ports":[<{"name":"p#","port":#}>]})")),
      Large("subjects", 500,
            LargeOf(Grouped("rbac.authorization.k8s.io/v1", "rolebindings"), "rbac.authorization.k8s.io/v1",
                    "RoleBinding", "",
                    R"(,"roleRef":{"kind":"Role","name":"a"},"subjects":[<{"kind":"User","name":"u#"}>])")),
      Large("taints", 500,
            LargeOf(kNodesPath, "v1", "Node", "", R"(,"spec":{"taints":[<{"key":"k#","effect":"NoSchedule"}>]})")),
      Large("rules", 300,
            LargeOf(Grouped("rbac.authorization.k8s.io/v1", "roles"), "rbac.authorization.k8s.io/v1", "Role", "",
                    R"(,"rules":[<{"verbs":["get"],"apiGroups":[""],"resources":["r#"]}>])")),
      Large("custom-keyed-list", 1000, LargeWidget(R"([<{"k":#}>])", kKeyedListSchema)),
      Large("custom-set", 2000, LargeWidget("[<#>]", kSetSchema)),
      Large("custom-set-repeated", 2000, LargeWidget("[<1>,1]", kSetSchema, ItemsAre::kInvalid)),
      Large("custom-enum", 1000, LargeWidget("[<#>]", R"({"type":"array","items":{"type":"integer","enum":[<#>]}})")),
      Large("custom-properties", 500,
            LargeWidget(R"({<"p#":1>})",
                        R"({"type":"object","required":[<"p#">],"properties":{<"p#":{"type":"integer"}>}})")),
      JsonPatchOf(
          "json-patch-moves",
          R"({"op":"move","from":"/spec/a","path":"/spec/b/a"},{"op":"move","from":"/spec/b/a","path":"/spec/a"})"),
      JsonPatchOf(
          "json-patch-list-moves",
          R"({"op":"move","from":"/spec/a/0","path":"/spec/a/-"},{"op":"move","from":"/spec/a/#","path":"/spec/a/0"})"),
      JsonPatchOf("json-patch-copies", R"({"op":"copy","from":"/spec/a/#","path":"/spec/a/0"})"),
  };
}

}  // namespace skiff::bench
