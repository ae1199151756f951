// What `describe` says of each kind. A kind without a function here is laid out field by field.

#include <map>

#include "base/text.h"
#include "kubectl-lite/description.h"

namespace skiff::lite {
namespace {

using api::Json;
using Section = Description::Section;

void DescribeMembers(Description& description, const Json& object, std::initializer_list<std::string_view> but = {}) {
  if (!object.is_object()) return;
  for (const auto& member : object.get_object()) {
    if (!Contains(but, std::string_view(member.key()))) description.AddJson(LabelForKey(member.key()), member.value());
  }
}

void DescribeContainerState(Description& description, std::string_view label, const Json& state) {
  if (!state.is_object()) return;
  for (const auto& phase : state.get_object()) {
    const Section section(description, fmt::format("{} ({})", label, LabelForKey(phase.key())));
    DescribeMembers(description, phase.value(), {"containerID"});
  }
}

std::string ProbeText(const Json& probe) {
  std::string action = "exec " + ValueAt(probe, "exec.command");
  if (api::Find(probe, "httpGet"))
    action = fmt::format("http-get :{}{}", ValueAt(probe, "httpGet.port"), ValueAt(probe, "httpGet.path"));
  if (api::Find(probe, "tcpSocket")) action = "tcp-socket :" + ValueAt(probe, "tcpSocket.port");
  if (api::Find(probe, "grpc")) action = "grpc :" + ValueAt(probe, "grpc.port");
  return fmt::format("{} delay={}s timeout={}s period={}s #success={} #failure={}", action,
                     ValueAt(probe, "initialDelaySeconds", "0"), ValueAt(probe, "timeoutSeconds"),
                     ValueAt(probe, "periodSeconds"), ValueAt(probe, "successThreshold"),
                     ValueAt(probe, "failureThreshold"));
}

void DescribeContainer(Description& description, const Json& container, const api::JsonArray& statuses) {
  const Section section(description, api::TextAt(container, "name"));
  description.Add("Image", api::TextAt(container, "image"));
  description.Add("Ports", LinesFor(container, "ports", [](const Json& port) {
                    return ValueAt(port, "containerPort") + "/" + ValueAt(port, "protocol");
                  }));
  description.AddAt("Command", container, "command");
  description.AddAt("Args", container, "args");
  for (const Json& status : statuses) {
    if (api::TextAt(status, "name") != api::TextAt(container, "name")) continue;
    DescribeContainerState(description, "State", PartAt(status, "state"));
    DescribeContainerState(description, "Last State", PartAt(status, "lastState"));
    description.Add("Ready", api::FlagAt(status, "ready") ? "True" : "False");
    description.AddAt("Restart Count", status, "restartCount");
  }
  description.AddAt("Limits", container, "resources.limits");
  description.AddAt("Requests", container, "resources.requests");
  for (const std::string kind : {"startup", "liveness", "readiness"}) {
    if (const Json* probe = api::Find(container, kind + "Probe")) description.Add(LabelForKey(kind), ProbeText(*probe));
  }
  description.AddAt("Environment From", container, "envFrom");
  description.Add("Environment", LinesFor(container, "env", [](const Json& variable) {
                    return ValueAt(variable, "name") + "=" + ValueAt(variable, "value", ValueAt(variable, "valueFrom"));
                  }));
  description.Add("Mounts", LinesFor(container, "volumeMounts", [](const Json& mount) {
                    return fmt::format("{} from {} ({})", ValueAt(mount, "mountPath"), ValueAt(mount, "name"),
                                       api::FlagAt(mount, "readOnly") ? "ro" : "rw");
                  }));
}

// "key=value:NoSchedule". A toleration may lack any part.
std::string TaintText(const Json& taint) {
  const std::string value = ValueAt(taint, "value");
  const std::string effect = ValueAt(taint, "effect");
  return ValueAt(taint, "key") + (value.empty() ? "" : "=" + value) + (effect.empty() ? "" : ":" + effect);
}

std::string TolerationText(const Json& toleration) {
  std::string text = TaintText(toleration);
  if (api::TextAt(toleration, "operator") == "Exists") text += text.empty() ? "op=Exists" : " op=Exists";
  if (api::Find(toleration, "tolerationSeconds")) text += " for " + ValueAt(toleration, "tolerationSeconds") + "s";
  return text;
}

// Of a pod or of a template.
void DescribePodSpec(Description& description, const Json& pod) {
  description.AddAt("Service Account", pod, "spec.serviceAccountName");
  for (const std::string list : {"initContainer", "container"}) {
    const api::JsonArray& containers = api::ArrayAt(pod, "spec." + list + "s");
    if (containers.empty()) continue;
    const Section section(description, LabelForKey(list + "s"));
    for (const Json& container : containers)
      DescribeContainer(description, container, api::ArrayAt(pod, "status." + list + "Statuses"));
  }
  if (const api::JsonArray& volumes = api::ArrayAt(pod, "spec.volumes"); !volumes.empty()) {
    const Section section(description, "Volumes");
    for (const Json& volume : volumes) {
      const Section one(description, api::TextAt(volume, "name"));
      DescribeMembers(description, volume, {"name"});
    }
  }
  description.AddPairs("Node-Selectors", pod, "spec.nodeSelector");
  description.Add("Tolerations", LinesFor(pod, "spec.tolerations", TolerationText));
}

void DescribePod(Description& description, const Json& pod) {
  description.Add("Node", api::TextAt(pod, "spec.nodeName"));
  description.AddAt("NominatedNodeName", pod, "status.nominatedNodeName");
  description.AddAt("Priority", pod, "spec.priority");
  description.AddAt("Priority Class Name", pod, "spec.priorityClassName");
  description.AddAt("Start Time", pod, "status.startTime");
  description.Add("Status",
                  ValueAt(pod, "metadata.deletionTimestamp").empty() ? ValueAt(pod, "status.phase") : "Terminating");
  description.AddAt("Reason", pod, "status.reason");
  description.AddAt("Message", pod, "status.message");
  description.Add("IP", api::TextAt(pod, "status.podIP"));
  description.AddAt("QoS Class", pod, "status.qosClass");
  DescribePodSpec(description, pod);
  DescribeConditions(description, pod);
}

// "resource cpu: 35% / 50%". A metric's source is under its type's name, as "resource" for "Resource".
std::string MetricText(const Json& metric, const Json& status) {
  std::string source = ValueAt(metric, "type", " ");
  source.replace(0, 1, Lower(source.substr(0, 1)));
  const Json& wanted = PartAt(metric, source);
  const bool share = api::Find(wanted, "target.averageUtilization") != nullptr;
  const auto amount = [share](const Json& value) {
    if (share && api::Find(value, "averageUtilization")) return ValueAt(value, "averageUtilization") + "%";
    return ValueAt(value, "averageValue", ValueAt(value, "value", "<unknown>"));
  };
  return fmt::format("{} {}: {} / {}", source, ValueAt(wanted, "name", ValueAt(wanted, "metric.name")),
                     amount(PartAt(status, source + ".current")), amount(PartAt(wanted, "target")));
}

void DescribeAutoscaler(Description& description, const Json& autoscaler) {
  description.Add("Reference", ValueAt(autoscaler, "spec.scaleTargetRef.kind") + "/" +
                                   ValueAt(autoscaler, "spec.scaleTargetRef.name"));
  const api::JsonArray& statuses = api::ArrayAt(autoscaler, "status.currentMetrics");
  size_t next = 0;
  description.Add("Metrics", LinesFor(autoscaler, "spec.metrics", [&](const Json& metric) {
                    return MetricText(metric, next < statuses.size() ? statuses[next++] : Json());
                  }));
  description.AddAt("Min replicas", autoscaler, "spec.minReplicas");
  description.AddAt("Max replicas", autoscaler, "spec.maxReplicas");
  description.AddAt("Behavior", autoscaler, "spec.behavior");
  description.Add("Pods", fmt::format("{} current / {} desired", api::IntegerAt(autoscaler, "status.currentReplicas"),
                                      api::IntegerAt(autoscaler, "status.desiredReplicas")));
  DescribeConditions(description, autoscaler);
}

void DescribeService(Description& description, const Json& service) {
  description.AddPairs("Selector", service, "spec.selector");
  description.AddAt("Type", service, "spec.type");
  description.Add("IP", api::TextAt(service, "spec.clusterIP"));
  description.AddAt("External Name", service, "spec.externalName");
  description.AddAt("LoadBalancer Ingress", service, "status.loadBalancer.ingress");
  for (const Json& port : api::ArrayAt(service, "spec.ports")) {
    const std::string protocol = "/" + ValueAt(port, "protocol");
    description.Add("Port", ValueAt(port, "name", "<unset>") + "  " + ValueAt(port, "port") + protocol);
    description.Add("TargetPort", ValueAt(port, "targetPort") + protocol);
    if (api::Find(port, "nodePort")) description.Add("NodePort", ValueAt(port, "nodePort") + protocol);
  }
  description.AddAt("Session Affinity", service, "spec.sessionAffinity");
}

void DescribeNode(Description& description, const Json& node) {
  description.Add("Taints", LinesFor(node, "spec.taints", TaintText));
  description.Add("Unschedulable", ValueAt(node, "spec.unschedulable", "false"));
  DescribeConditions(description, node);
  description.Add("Addresses", LinesFor(node, "status.addresses", [](const Json& address) {
                    return ValueAt(address, "type") + ": " + ValueAt(address, "address");
                  }));
  description.AddAt("Capacity", node, "status.capacity");
  description.AddAt("Allocatable", node, "status.allocatable");
  if (const Json& info = PartAt(node, "status.nodeInfo"); info.is_object()) {
    const Section section(description, "System Info");
    for (const auto& fact : info.get_object()) {
      if (fact.value() != "") description.AddJson(LabelForKey(fact.key()), fact.value());
    }
  }
  description.AddAt("PodCIDRs", node, "spec.podCIDRs");
  description.AddAt("ProviderID", node, "spec.providerID");
}

void DescribeClaim(Description& description, const Json& claim) {
  description.Add("StorageClass", api::TextAt(claim, "spec.storageClassName"));
  description.Add(
      "Status", ValueAt(claim, "metadata.deletionTimestamp").empty() ? ValueAt(claim, "status.phase") : "Terminating");
  description.Add("Volume", api::TextAt(claim, "spec.volumeName"));
  description.AddAt("Requested", claim, "spec.resources.requests.storage");
  description.Add("Capacity", api::TextAt(claim, "status.capacity.storage"));
  description.AddAt("Access Modes", claim, "spec.accessModes");
  description.AddAt("VolumeMode", claim, "spec.volumeMode");
  description.AddAt("Selector", claim, "spec.selector");
  description.AddAt("DataSource", claim, "spec.dataSource");
  if (api::Find(claim, "status.conditions")) DescribeConditions(description, claim);
}

void DescribeVolume(Description& description, const Json& volume) {
  description.Add("StorageClass", api::TextAt(volume, "spec.storageClassName"));
  description.Add("Status", ValueAt(volume, "metadata.deletionTimestamp").empty() ? ValueAt(volume, "status.phase")
                                                                                  : "Terminating");
  description.AddAt("Message", volume, "status.message");
  const Json& claim = PartAt(volume, "spec.claimRef");
  description.Add("Claim", claim.is_null() ? "" : ValueAt(claim, "namespace") + "/" + ValueAt(claim, "name"));
  description.AddAt("Reclaim Policy", volume, "spec.persistentVolumeReclaimPolicy");
  description.AddAt("Capacity", volume, "spec.capacity.storage");
  DescribeMembers(description, PartAt(volume, "spec"),
                  {"storageClassName", "claimRef", "persistentVolumeReclaimPolicy", "capacity"});
}

void DescribeDisruptionBudget(Description& description, const Json& budget) {
  description.AddAt("Min available", budget, "spec.minAvailable");
  description.AddAt("Max unavailable", budget, "spec.maxUnavailable");
  description.AddAt("Unhealthy Pod Eviction Policy", budget, "spec.unhealthyPodEvictionPolicy");
  DescribeSelector(description, budget);
  description.Add("Allowed disruptions", ValueAt(budget, "status.disruptionsAllowed", "0"));
  description.Add(
      "Pods",
      fmt::format("{} healthy / {} needed / {} total", api::IntegerAt(budget, "status.currentHealthy"),
                  api::IntegerAt(budget, "status.desiredHealthy"), api::IntegerAt(budget, "status.expectedPods")));
  DescribeConditions(description, budget);
}

void DescribeQuota(Description& description, const Json& quota) {
  description.AddAt("Scopes", quota, "spec.scopes");
  description.AddAt("Scope Selector", quota, "spec.scopeSelector.matchExpressions");
  const api::JsonObject* hard = PartAt(quota, "spec.hard").if_object();
  if (hard == nullptr) return description.Add("Limits", "");
  const api::JsonObject* used = PartAt(quota, "status.used").if_object();
  std::vector<std::vector<std::string>> rows = {{"Resource", "Used", "Hard"}};
  for (const auto& limit : *hard) {
    const Json* amount = used != nullptr ? used->if_contains(limit.key()) : nullptr;
    rows.push_back(
        {std::string(limit.key()), amount != nullptr ? CellText(*amount) : "<unknown>", CellText(limit.value())});
  }
  description.AddTable("Limits", std::move(rows));
}

void DescribeEndpointSlice(Description& description, const Json& slice) {
  description.AddAt("AddressType", slice, "addressType");
  description.Add("Ports", LinesFor(slice, "ports", [](const Json& port) {
                    return std::string(Trim(fmt::format("{}/{} {}", ValueAt(port, "port", "<all>"),
                                                        ValueAt(port, "protocol"), ValueAt(port, "name"))));
                  }));
  std::vector<std::vector<std::string>> rows = {{"Address", "Ready", "Terminating", "Target", "Node", "Zone"}};
  for (const Json& endpoint : api::ArrayAt(slice, "endpoints")) {
    for (const Json& address : api::ArrayAt(endpoint, "addresses")) {
      rows.push_back({CellText(address), ValueAt(endpoint, "conditions.ready", "true"),
                      ValueAt(endpoint, "conditions.terminating", "false"),
                      ValueAt(endpoint, "targetRef.name", "<none>"), ValueAt(endpoint, "nodeName", "<none>"),
                      ValueAt(endpoint, "zone", "<none>")});
    }
  }
  description.AddTable("Endpoints", std::move(rows));
}

void DescribeSizes(Description& description, std::string_view label, const Json& data) {
  if (!data.is_object()) return;
  const Section section(description, label);
  for (const auto& entry : data.get_object()) {
    description.Add(entry.key(), fmt::format("{} bytes", DecodeBase64(CellText(entry.value())).value_or("").size()));
  }
}

void DescribeSecret(Description& description, const Json& secret) {
  description.AddAt("Type", secret, "type");
  DescribeSizes(description, "Data", PartAt(secret, "data"));
}

void DescribeConfigMap(Description& description, const Json& map) {
  description.AddJson("Data", PartAt(map, "data"));
  DescribeSizes(description, "BinaryData", PartAt(map, "binaryData"));
}

void DescribeAnyObject(Description& description, const Json& object) {
  DescribeMembers(description, object, {"metadata", "spec", "status"});
  for (const std::string_view half : {"spec", "status"}) {
    const Json& part = PartAt(object, half);
    if (!part.is_object()) {
      description.AddAt(LabelForKey(half), object, half);
    } else if (!part.get_object().empty()) {
      const Section section(description, LabelForKey(half));
      DescribeMembers(description, part, {half == "status" ? "conditions" : ""});
    }
  }
  if (api::Find(object, "status.conditions")) DescribeConditions(description, object);
}

}  // namespace

void DescribePodTemplate(Description& description, const Json& pod_template) {
  const Section section(description, "Pod Template");
  description.AddPairs("Labels", pod_template, "metadata.labels");
  if (api::Find(pod_template, "metadata.annotations"))
    description.AddPairs("Annotations", pod_template, "metadata.annotations", ": ");
  DescribePodSpec(description, pod_template);
}

void DescribeBody(Description& description, const api::Resource& resource, const Json& object) {
  static const std::map<std::string, void (*)(Description&, const Json&)> describers = {
      {"v1/pods", DescribePod},
      {"v1/services", DescribeService},
      {"v1/secrets", DescribeSecret},
      {"v1/configmaps", DescribeConfigMap},
      {"v1/nodes", DescribeNode},
      {"v1/persistentvolumeclaims", DescribeClaim},
      {"v1/persistentvolumes", DescribeVolume},
      {"v1/resourcequotas", DescribeQuota},
      {"policy/v1/poddisruptionbudgets", DescribeDisruptionBudget},
      {"discovery.k8s.io/v1/endpointslices", DescribeEndpointSlice},
      {"autoscaling/v2/horizontalpodautoscalers", DescribeAutoscaler},
  };
  if (DescribeWorkload(description, resource, object)) return;
  const auto found = describers.find(resource.id.ApiVersion() + "/" + resource.id.name);
  (found != describers.end() ? found->second : DescribeAnyObject)(description, object);
}

}  // namespace skiff::lite
