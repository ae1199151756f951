// What `describe` says of each kind. A kind without a function here is laid out field by field.

#include <map>

#include "base/text.h"
#include "kubectl-lite/description.h"

namespace skiff::lite {
namespace {

using api::Json;
using Section = Description::Section;

const Json& PartAt(const Json& root, std::string_view path) {
  static const Json nothing;
  const Json* found = api::Find(root, path);
  return found != nullptr ? *found : nothing;
}

// One line for each element of a list.
template <typename Format>
std::string LinesFor(const Json& root, std::string_view path, Format format) {
  std::string lines;
  for (const Json& element : api::ArrayAt(root, path)) lines += Printable(format(element)) + "\n";
  return lines;
}

void DescribeMembers(Description& description, const Json& object, std::initializer_list<std::string_view> but = {}) {
  if (!object.is_object()) return;
  for (const auto& member : object.get_object()) {
    if (!Contains(but, std::string_view(member.key()))) description.AddJson(LabelForKey(member.key()), member.value());
  }
}

void DescribeConditions(Description& description, const Json& object) {
  std::vector<std::vector<std::string>> rows = {{"Type", "Status", "Reason", "Message"}};
  for (const Json& condition : api::ArrayAt(object, "status.conditions")) {
    rows.push_back({ValueAt(condition, "type"), ValueAt(condition, "status"), ValueAt(condition, "reason"),
                    ValueAt(condition, "message")});
  }
  description.AddTable("Conditions", std::move(rows));
}

void DescribeSelector(Description& description, const Json& object) {
  description.AddPairs("Selector", object, "spec.selector.matchLabels");
  description.AddAt("Selector Expressions", object, "spec.selector.matchExpressions");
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
  description.AddAt("Tolerations", pod, "spec.tolerations");
}

void DescribePod(Description& description, const Json& pod) {
  description.Add("Node", api::TextAt(pod, "spec.nodeName"));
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

void DescribeDeployment(Description& description, const Json& deployment) {
  const auto count = [&](std::string_view path) { return api::IntegerAt(deployment, path); };
  DescribeSelector(description, deployment);
  description.Add("Replicas",
                  fmt::format("{} desired | {} updated | {} total | {} available | {} unavailable",
                              count("spec.replicas"), count("status.updatedReplicas"), count("status.replicas"),
                              count("status.availableReplicas"), count("status.unavailableReplicas")));
  description.AddAt("StrategyType", deployment, "spec.strategy.type");
  description.Add("MinReadySeconds", ValueAt(deployment, "spec.minReadySeconds", "0"));
  if (const Json* rolling = api::Find(deployment, "spec.strategy.rollingUpdate")) {
    description.Add("RollingUpdateStrategy",
                    fmt::format("{} max unavailable, {} max surge", ValueAt(*rolling, "maxUnavailable"),
                                ValueAt(*rolling, "maxSurge")));
  }
  description.AddAt("Paused", deployment, "spec.paused");
  if (api::Find(deployment, "spec.rollbackTo"))
    description.Add("Pending Rollback", ValueAt(deployment, "spec.rollbackTo"));
  DescribePodTemplate(description, PartAt(deployment, "spec.template"));
  DescribeConditions(description, deployment);
}

void DescribeReplicaSet(Description& description, const Json& set) {
  const auto count = [&](std::string_view path) { return api::IntegerAt(set, path); };
  DescribeSelector(description, set);
  description.Add("Replicas", fmt::format("{} current / {} desired", count("status.replicas"), count("spec.replicas")));
  description.Add("Pods Status", fmt::format("{} ready / {} available", count("status.readyReplicas"),
                                             count("status.availableReplicas")));
  DescribePodTemplate(description, PartAt(set, "spec.template"));
  DescribeConditions(description, set);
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
      {"apps/v1/deployments", DescribeDeployment},
      {"apps/v1/replicasets", DescribeReplicaSet},
      {"autoscaling/v2/horizontalpodautoscalers", DescribeAutoscaler},
  };
  const auto found = describers.find(resource.id.ApiVersion() + "/" + resource.id.name);
  (found != describers.end() ? found->second : DescribeAnyObject)(description, object);
}

}  // namespace skiff::lite
