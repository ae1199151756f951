#include "api/rollout/apply_record.h"

#include <zlib.h>

#include <algorithm>
#include <functional>

#include "api/json.h"
#include "api/managed/managers.h"
#include "api/object.h"
#include "api/rollout/revisions.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// A record is this prefix and then JSON, deflated and in base64:
//
//   {"applied": {"annotations": {...}, "template": {...}}, "managers": [[manager, operation, subresource, fields]]}
constexpr std::string_view kRecordFormat = "1:";
constexpr int kRecordWindowBits = -13;  // Negative for no header.
constexpr size_t kMaxRecordText = 8 << 20;

// What most records say, for deflate to refer to. It is part of the format: another dictionary needs another prefix.
constexpr std::string_view kRecordDictionary =
    R"("tolerations":[{"effect":"operator":"affinity":"nodeSelector":"initContainers":"envFrom":[{"secretRef":)"
    R"("configMapKeyRef":{"key":"secretKeyRef":"fieldRef":{"fieldPath":"metadata.name"}"valueFrom":"secretName":)"
    R"("persistentVolumeClaim":{"claimName":"configMap":{"volumes":[{"emptyDir":{},"volumeMounts":[{"mountPath":"/)"
    R"("securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"privileged":false,)"
    R"("readOnlyRootFilesystem":true},"runAsGroup":"runAsNonRoot":true,"runAsUser":"fsGroup":"serviceAccountName":)"
    R"("livenessProbe":{"exec":{"readinessProbe":{"httpGet":{"path":"/healthz","port":"initialDelaySeconds":)"
    R"("resources":{"limits":{"cpu":"100m","memory":"128Mi"},"requests":{"cpu":"100m","memory":"64Mi"}},"args":["--)"
    R"("command":["env":[{"name":"","value":""}],"imagePullPolicy":"IfNotPresent","ports":[{"containerPort":8080,)"
    R"("f:securityContext":{".":{},"f:allowPrivilegeEscalation":{},"f:capabilities":{".":{},"f:drop":{}},)"
    R"("f:privileged":{},"f:readOnlyRootFilesystem":{},"f:fsGroup":{},"f:runAsGroup":{},"f:runAsNonRoot":{},)"
    R"("f:runAsUser":{}},"f:serviceAccount":{},"f:serviceAccountName":{},"f:volumes":{".":{},"f:emptyDir":{},)"
    R"("f:volumeMounts":{".":{},"k:{\"mountPath\":\"/\"}":{".":{},"f:mountPath":{},"f:name":{}}},"f:annotations":)"
    R"("f:livenessProbe":{".":{},"f:exec":{".":{},"f:command":{}},"f:readinessProbe":{".":{},)"
    R"("f:failureThreshold":{},"f:httpGet":{".":{},"f:path":{},"f:port":{},"f:scheme":{}},)"
    R"("f:initialDelaySeconds":{},"f:periodSeconds":{},"f:successThreshold":{},"f:timeoutSeconds":{}},)"
    R"({"applied":{"annotations":{},"template":{"metadata":{"labels":{"app.kubernetes.io/name":"app":")"
    R"("}},"spec":{"containers":[{"image":"","name":"}]}}},"managers":[["kubectl","Apply","",)"
    R"(["kubectl-client-side-apply","Update","",{"f:spec":{"f:template":{"f:metadata":{"f:labels":{".":{},"f:app":{})"
    R"(}},"f:spec":{"f:containers":{"k:{\"name\":\"\"}":{".":{},"f:args":{},"f:env":{".":{},"k:{\"name\":\"\"}":)"
    R"({".":{},"f:name":{},"f:value":{}}},"f:image":{},"f:imagePullPolicy":{},"f:name":{},"f:ports":{".":{},)"
    R"("k:{\"containerPort\":80,\"protocol\":\"TCP\"}":{".":{},"f:containerPort":{},"f:name":{},"f:protocol":{}}},)"
    R"("f:resources":{".":{},"f:limits":{".":{},"f:cpu":{},"f:memory":{}},"f:requests":{".":{},"f:cpu":{},)"
    R"("f:memory":{}}},"f:terminationMessagePath":{},"f:terminationMessagePolicy":{}}},"f:dnsPolicy":{},)"
    R"("f:restartPolicy":{},"f:schedulerName":{},"f:securityContext":{},"f:terminationGracePeriodSeconds":{}}}}}]]})";

Bytef* ZlibBytes(std::string_view text) { return reinterpret_cast<Bytef*>(const_cast<char*>(text.data())); }

std::string PackRecord(std::string_view text) {
  constexpr int kMemoryLevel = 5;
  z_stream stream = {.next_in = ZlibBytes(text), .avail_in = static_cast<uInt>(text.size())};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kRecordWindowBits, kMemoryLevel, 0) != Z_OK) {
    Fatal("out of memory");
  }
  deflateSetDictionary(&stream, ZlibBytes(kRecordDictionary), kRecordDictionary.size());
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_out = ZlibBytes(packed);
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return std::string(kRecordFormat) + EncodeBase64(packed);
}

// Empty if the record is damaged.
std::string UnpackRecord(std::string_view record) {
  if (!record.starts_with(kRecordFormat)) return "";
  const std::string packed = DecodeBase64(record.substr(kRecordFormat.size())).value_or("");
  z_stream stream = {.next_in = ZlibBytes(packed), .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, kRecordWindowBits) != Z_OK) Fatal("out of memory");
  int state = inflateSetDictionary(&stream, ZlibBytes(kRecordDictionary), kRecordDictionary.size());
  std::string text;
  while (state == Z_OK && text.size() < kMaxRecordText) {
    char chunk[4096];
    stream.next_out = reinterpret_cast<Bytef*>(chunk);
    stream.avail_out = sizeof chunk;
    state = inflate(&stream, Z_NO_FLUSH);
    text.append(chunk, sizeof chunk - stream.avail_out);
  }
  inflateEnd(&stream);
  return state == Z_STREAM_END ? text : "";
}

using AnnotationFilter = std::function<bool(std::string_view)>;

FieldSet::Branch BranchBelow(FieldSet fields, std::string_view first, std::string_view second) {
  for (const FieldSet::Branch& outer : fields.Branches()) {
    if (outer.step != first) continue;
    for (const FieldSet::Branch& inner : outer.below.Branches()) {
      if (inner.step == second) return inner;
    }
  }
  return {};
}

// The fields that are in the template, or are annotations that pass the filter.
std::string RevisionFields(FieldSet fields, const AnnotationFilter& wanted) {
  FieldSetWriter out;
  const auto metadata = out.Enter("f:metadata", false);
  const auto annotations = out.Enter("f:annotations", false);
  for (const FieldSet::Branch& annotation : BranchBelow(fields, "f:metadata", "f:annotations").below.Branches()) {
    if (wanted(FieldStepName(annotation.step))) out.Add(annotation);
  }
  out.Leave(annotations);
  out.Leave(metadata);
  const auto spec = out.Enter("f:spec", false);
  if (const FieldSet::Branch pod = BranchBelow(fields, "f:spec", "f:template"); !pod.step.empty()) out.Add(pod);
  out.Leave(spec);
  return out.Finish();
}

// Null unless the Deployment has a last-applied that makes sense.
Json LastAppliedOf(const meta::v1::ObjectMeta& deployment) {
  Result<Json> parsed = ParseJson(ValueOf(deployment.annotations(), kLastAppliedKey));
  return parsed.ok() && parsed->is_object() ? std::move(*parsed) : Json();
}

JsonObject& ObjectMember(JsonObject& parent, std::string_view key) {
  Json& member = parent[key];
  return member.is_object() ? member.get_object() : member.emplace_object();
}

void CopyOrErase(const Json* from, std::string_view key, JsonObject& to) {
  const Json* value = from != nullptr && from->is_object() ? from->get_object().if_contains(key) : nullptr;
  if (value != nullptr) {
    to[key] = *value;
  } else {
    to.erase(key);
  }
}

std::string AppliedPartText(const Json& last_applied) {
  JsonObject part = {{"annotations", JsonObject()}};
  CopyOrErase(Find(last_applied, "spec"), "template", part);
  const Json* annotations = Find(last_applied, "metadata.annotations");
  if (annotations != nullptr && annotations->is_object()) {
    for (const auto& each : annotations->get_object()) {
      if (BelongsToRevision(each.key())) ObjectMember(part, "annotations")[each.key()] = each.value();
    }
  }
  return SortedJsonText(part);
}

void RestoreLastApplied(const Json& record, const std::vector<std::string>& annotations,
                        meta::v1::ObjectMeta& deployment) {
  Json last_applied = LastAppliedOf(deployment);
  if (last_applied.is_null()) return;
  JsonObject& root = last_applied.get_object();
  CopyOrErase(Find(record, "applied"), "template", ObjectMember(root, "spec"));
  for (const std::string& key : annotations) {
    CopyOrErase(Find(record, "applied.annotations"), key, ObjectMember(ObjectMember(root, "metadata"), "annotations"));
  }
  (*deployment.mutable_annotations())[kLastAppliedKey] = SortedJsonText(last_applied) + "\n";
}

bool IsRecordedManager(const Json& manager) {
  const JsonArray* parts = manager.if_array();
  return parts != nullptr && parts->size() == 4 &&
         std::all_of(parts->begin(), parts->end() - 1, std::mem_fn(&Json::is_string)) &&
         ((*parts)[1] == "Apply" || (*parts)[1] == "Update") && FieldSet::IsValid(SortedJsonText(parts->back()));
}

// When kubectl moves to server-side apply it hands its fields to its new self, and so must a record from before.
ManagerId HeirOf(const ManagerId& recorded, const ManagerEntries& entries) {
  const ManagerId on_server = {"kubectl", kApplyOperation, recorded.api_version, ""};
  const auto present = [&](const ManagerId& id) {
    return std::ranges::any_of(entries, [&](const ManagerEntry& entry) { return id.Matches(entry); });
  };
  return recorded.name == kClientSideApplier && !present(recorded) && present(on_server) ? on_server : recorded;
}

void RestoreManagers(const JsonArray& recorded, const AnnotationFilter& wanted, Time now, ManagerEntries& entries) {
  for (ManagerEntry& entry : entries) {
    SetFields(entry, FieldsOf(entry).Difference(RevisionFields(FieldsOf(entry), wanted)));
  }
  for (const Json& manager : recorded) {
    const JsonArray& parts = manager.get_array();
    const ManagerId id = {parts[0].get_string(), parts[1].get_string(), "apps/v1", parts[2].get_string()};
    ManagerEntry& entry = EntryFor(entries, HeirOf(id, entries));
    SetFields(entry, FieldsOf(entry).Union(RevisionFields(SortedJsonText(parts[3]), wanted)));
    if (!entry.has_time()) *entry.mutable_time() = Timestamp(now);
  }
  TidyManagers(entries);
}

}  // namespace

bool IsApplied(const meta::v1::ObjectMeta& deployment) {
  return !ValueOf(deployment.annotations(), kLastAppliedKey).empty() ||
         std::ranges::any_of(deployment.managed_fields(), [](const ManagerEntry& entry) {
           return entry.operation() == kApplyOperation && entry.subresource().empty();
         });
}

std::string MakeApplyRecord(const meta::v1::ObjectMeta& deployment) { return RefreshApplyRecord(deployment, ""); }

std::string RefreshApplyRecord(const meta::v1::ObjectMeta& deployment, std::string_view known) {
  if (!IsApplied(deployment)) return "";
  std::vector<std::string> managers;
  for (const ManagerEntry& entry : deployment.managed_fields()) {
    const std::string fields = RevisionFields(FieldsOf(entry), BelongsToRevision);
    if (FieldSet(fields).empty()) continue;
    std::string& text =
        managers.emplace_back(JsonText(JsonArray{entry.manager(), entry.operation(), entry.subresource()}));
    text.insert(text.size() - 1, "," + fields);
  }
  std::ranges::sort(managers);
  const std::string text = fmt::format(R"({{"applied":{},"managers":[{}]}})",
                                       AppliedPartText(LastAppliedOf(deployment)), fmt::join(managers, ","));
  return UnpackRecord(known) == text ? std::string(known) : PackRecord(text);
}

Result<> RestoreApplyRecord(std::string_view record, const std::vector<std::string>& annotations, Time now,
                            meta::v1::ObjectMeta& deployment) {
  const Result<Json> parsed = ParseJson(UnpackRecord(record));
  if (!parsed.ok() || !std::ranges::all_of(ArrayAt(*parsed, "managers"), IsRecordedManager)) {
    return Fail(Reason::kBadRequest, "the annotation {} is damaged", kApplyRecordAnnotation);
  }
  RestoreLastApplied(*parsed, annotations, deployment);
  // Entries that were cleared stay so.
  if (deployment.managed_fields().empty()) return {};
  const auto restored = [&](std::string_view key) { return Contains(annotations, key); };
  RestoreManagers(ArrayAt(*parsed, "managers"), restored, now, *deployment.mutable_managed_fields());
  return {};
}

}  // namespace skiff::api
