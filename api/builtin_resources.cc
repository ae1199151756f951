// Every built-in resource. A kind that needs no strategy of its own costs one line here.

#include "api/resource.h"
#include "base/text.h"
#include "proto/admissionregistration/v1/policies.pb.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"
#include "proto/apiregistration/v1/api_service.pb.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/set_rollback.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/authentication/v1/authentication.pb.h"
#include "proto/authorization/v1/authorization.pb.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/certificates/v1/signing_request.pb.h"
#include "proto/coordination/v1/lease.pb.h"
#include "proto/core/v1/component_status.pb.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/event.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/core/v1/replication_controller.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"
#include "proto/events/v1/event.pb.h"
#include "proto/flowcontrol/v1/flowcontrol.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"
#include "proto/networking/v1/networking.pb.h"
#include "proto/networking/v1/service_cidr.pb.h"
#include "proto/node/v1/runtime_class.pb.h"
#include "proto/policy/v1/policy.pb.h"
#include "proto/rbac/v1/rbac.pb.h"
#include "proto/resource/v1/claim.pb.h"
#include "proto/resource/v1/slice.pb.h"
#include "proto/scheduling/v1/priority_class.pb.h"
#include "proto/storage/v1/storage.pb.h"
#include "proto/storage/v1/volume_attributes_class.pb.h"

namespace skiff::api {
namespace {

std::vector<std::string> CommaSeparated(std::string_view text) {
  const std::vector<std::string_view> words = Split(text, ',');
  return {words.begin(), words.end()};
}

// Kinds are spelt out since asking a message for its name would build every descriptor at start-up.
template <typename T>
Type NamedType(std::string api_version, std::string kind) {
  return {std::move(api_version), std::move(kind), &T::default_instance()};
}

// Adds to the description of one resource, which starts as namespaced, stored and open to every verb.
class ResourceEntry {
 public:
  explicit ResourceEntry(Resource& resource) : resource_(resource) {}

  ResourceEntry& ClusterWide() { return Set(&Resource::namespaced, false); }
  ResourceEntry& Short(std::string_view names) { return Set(&Resource::short_names, CommaSeparated(names)); }
  ResourceEntry& In(std::string_view category) { return Set(&Resource::categories, CommaSeparated(category)); }
  ResourceEntry& Verbs(std::string_view verbs) { return Set(&Resource::verbs, CommaSeparated(verbs)); }
  ResourceEntry& ViewOf(std::string collection) { return Set(&Resource::stored_as, std::move(collection)); }
  ResourceEntry& Unstored(std::string_view verbs) { return ViewOf("").Verbs(verbs); }
  ResourceEntry& Fields(std::string_view paths) { return Set(&Resource::selectable_fields, CommaSeparated(paths)); }

  ResourceEntry& Sub(std::string name, std::string_view verbs, Type type) {
    resource_.subresources.push_back({std::move(name), std::move(type), CommaSeparated(verbs)});
    return *this;
  }
  ResourceEntry& Sub(std::string name, std::string_view verbs) { return Sub(std::move(name), verbs, resource_.type); }
  ResourceEntry& Status() { return Sub("status", "get,patch,update"); }
  // Its options come in the query, so they need no message.
  ResourceEntry& Connect(std::string name, std::string options, std::string_view verbs = "create,get") {
    return Sub(std::move(name), verbs, NamedType<meta::v1::Unstructured>("v1", std::move(options)));
  }
  ResourceEntry& Proxy() {
    return Connect("proxy", resource_.type.kind + "ProxyOptions", "create,delete,get,patch,update");
  }
  ResourceEntry& Scale() {
    return Sub("scale", "get,patch,update", NamedType<autoscaling::v1::Scale>("autoscaling/v1", "Scale"));
  }

 private:
  template <typename T>
  ResourceEntry& Set(T Resource::* member, T value) {
    resource_.*member = std::move(value);
    return *this;
  }

  Resource& resource_;
};

struct ResourceGroup {
  std::vector<Resource>& resources;
  std::string group;
  std::string version = "v1";

  template <typename T>
  ResourceEntry Add(std::string kind, std::string plural) {
    Resource& resource = resources.emplace_back();
    resource.id = {group, version, std::move(plural)};
    resource.singular = Lower(kind);
    resource.list_kind = kind + "List";
    resource.type = NamedType<T>(resource.id.ApiVersion(), std::move(kind));
    resource.stored_as = resource.id.Qualified();
    return ResourceEntry(resource).Verbs("create,delete,deletecollection,get,list,patch,update,watch");
  }
};

// clang-format off
void AddCoreResources(std::vector<Resource>& all) {
  ResourceGroup g{all, ""};
  g.Add<core::v1::Pod>("Pod", "pods").Short("po").In("all").Status()
      .Fields("spec.nodeName,spec.restartPolicy,spec.schedulerName,spec.serviceAccountName,spec.hostNetwork,"
              "status.phase,status.podIP,status.podIPs,status.nominatedNodeName")
      .Sub("binding", "create", NamedType<core::v1::Binding>("v1", "Binding"))
      .Sub("eviction", "create", NamedType<policy::v1::Eviction>("policy/v1", "Eviction"))
      .Sub("ephemeralcontainers", "get,patch,update").Sub("resize", "get,patch,update")
      .Sub("log", "get").Connect("attach", "PodAttachOptions").Connect("exec", "PodExecOptions")
      .Connect("portforward", "PodPortForwardOptions").Proxy();
  g.Add<core::v1::ReplicationController>("ReplicationController", "replicationcontrollers").Short("rc").In("all")
      .Status().Scale().Fields("status.replicas");
  g.Add<core::v1::Service>("Service", "services").Short("svc").In("all").Status().Proxy()
      .Fields("spec.clusterIP,spec.type");
  g.Add<core::v1::Binding>("Binding", "bindings").Unstored("create");
  g.Add<core::v1::ComponentStatus>("ComponentStatus", "componentstatuses").ClusterWide().Short("cs")
      .Unstored("get,list");
  g.Add<core::v1::ConfigMap>("ConfigMap", "configmaps").Short("cm");
  g.Add<core::v1::Endpoints>("Endpoints", "endpoints").Short("ep");
  g.Add<core::v1::Event>("Event", "events").Short("ev")
      .Fields("involvedObject.kind,involvedObject.namespace,involvedObject.name,involvedObject.uid,"
              "involvedObject.apiVersion,involvedObject.resourceVersion,involvedObject.fieldPath,reason,"
              "reportingComponent,source,type");
  g.Add<core::v1::LimitRange>("LimitRange", "limitranges").Short("limits");
  g.Add<core::v1::Namespace>("Namespace", "namespaces").ClusterWide().Short("ns").Status().Sub("finalize", "update")
      .Verbs("create,delete,get,list,patch,update,watch").Fields("status.phase");
  g.Add<core::v1::Node>("Node", "nodes").ClusterWide().Short("no").Status().Proxy().Fields("spec.unschedulable");
  g.Add<core::v1::PersistentVolumeClaim>("PersistentVolumeClaim", "persistentvolumeclaims").Short("pvc").Status();
  g.Add<core::v1::PersistentVolume>("PersistentVolume", "persistentvolumes").ClusterWide().Short("pv").Status();
  g.Add<core::v1::PodTemplate>("PodTemplate", "podtemplates");
  g.Add<core::v1::ResourceQuota>("ResourceQuota", "resourcequotas").Short("quota").Status();
  g.Add<core::v1::Secret>("Secret", "secrets").Fields("type");
  g.Add<core::v1::ServiceAccount>("ServiceAccount", "serviceaccounts").Short("sa")
      .Sub("token", "create", NamedType<authentication::v1::TokenRequest>("authentication.k8s.io/v1", "TokenRequest"));
}

void AddWorkloadResources(std::vector<Resource>& all) {
  ResourceGroup g{all, "apps"};
  g.Add<apps::v1::ControllerRevision>("ControllerRevision", "controllerrevisions");
  g.Add<apps::v1::DaemonSet>("DaemonSet", "daemonsets").Short("ds").In("all").Status()
      .Sub("rollback", "create", NamedType<apps::v1::DaemonSetRollback>("apps/v1", "DaemonSetRollback"));
  g.Add<apps::v1::Deployment>("Deployment", "deployments").Short("deploy").In("all").Status().Scale()
      .Sub("rollback", "create", NamedType<apps::v1::DeploymentRollback>("apps/v1", "DeploymentRollback"));
  g.Add<apps::v1::ReplicaSet>("ReplicaSet", "replicasets").Short("rs").In("all").Status().Scale()
      .Fields("status.replicas");
  g.Add<apps::v1::StatefulSet>("StatefulSet", "statefulsets").Short("sts").In("all").Status().Scale()
      .Sub("rollback", "create", NamedType<apps::v1::StatefulSetRollback>("apps/v1", "StatefulSetRollback"));

  ResourceGroup{all, "autoscaling", "v2"}
      .Add<autoscaling::v2::HorizontalPodAutoscaler>("HorizontalPodAutoscaler", "horizontalpodautoscalers")
      .Short("hpa").In("all").Status();
  ResourceGroup{all, "autoscaling", "v1"}
      .Add<autoscaling::v1::HorizontalPodAutoscaler>("HorizontalPodAutoscaler", "horizontalpodautoscalers")
      .Short("hpa").In("all").Status();

  g.group = "batch";
  g.Add<batch::v1::CronJob>("CronJob", "cronjobs").Short("cj").In("all").Status();
  g.Add<batch::v1::Job>("Job", "jobs").In("all").Status().Fields("status.successful");

  g.group = "policy";
  g.Add<policy::v1::PodDisruptionBudget>("PodDisruptionBudget", "poddisruptionbudgets").Short("pdb").Status();

  g.group = "scheduling.k8s.io";
  g.Add<scheduling::v1::PriorityClass>("PriorityClass", "priorityclasses").ClusterWide().Short("pc");

  g.group = "node.k8s.io";
  g.Add<node::v1::RuntimeClass>("RuntimeClass", "runtimeclasses").ClusterWide();
}

void AddAccessResources(std::vector<Resource>& all) {
  ResourceGroup g{all, "authentication.k8s.io"};
  g.Add<authentication::v1::SelfSubjectReview>("SelfSubjectReview", "selfsubjectreviews").ClusterWide()
      .Unstored("create");
  g.Add<authentication::v1::TokenReview>("TokenReview", "tokenreviews").ClusterWide().Unstored("create");

  g.group = "authorization.k8s.io";
  g.Add<authorization::v1::LocalSubjectAccessReview>("LocalSubjectAccessReview", "localsubjectaccessreviews")
      .Unstored("create");
  g.Add<authorization::v1::SelfSubjectAccessReview>("SelfSubjectAccessReview", "selfsubjectaccessreviews")
      .ClusterWide().Unstored("create");
  g.Add<authorization::v1::SelfSubjectRulesReview>("SelfSubjectRulesReview", "selfsubjectrulesreviews")
      .ClusterWide().Unstored("create");
  g.Add<authorization::v1::SubjectAccessReview>("SubjectAccessReview", "subjectaccessreviews")
      .ClusterWide().Unstored("create");

  g.group = "certificates.k8s.io";
  g.Add<certificates::v1::CertificateSigningRequest>("CertificateSigningRequest", "certificatesigningrequests")
      .ClusterWide().Short("csr").Sub("approval", "get,patch,update").Status().Fields("spec.signerName");

  g.group = "rbac.authorization.k8s.io";
  g.Add<rbac::v1::ClusterRoleBinding>("ClusterRoleBinding", "clusterrolebindings").ClusterWide();
  g.Add<rbac::v1::ClusterRole>("ClusterRole", "clusterroles").ClusterWide();
  g.Add<rbac::v1::RoleBinding>("RoleBinding", "rolebindings");
  g.Add<rbac::v1::Role>("Role", "roles");
}

void AddInfrastructureResources(std::vector<Resource>& all) {
  ResourceGroup g{all, "networking.k8s.io"};
  g.Add<networking::v1::IngressClass>("IngressClass", "ingressclasses").ClusterWide();
  g.Add<networking::v1::Ingress>("Ingress", "ingresses").Short("ing").Status();
  g.Add<networking::v1::NetworkPolicy>("NetworkPolicy", "networkpolicies").Short("netpol");
  g.Add<networking::v1::IPAddress>("IPAddress", "ipaddresses").ClusterWide().Short("ip");
  g.Add<networking::v1::ServiceCIDR>("ServiceCIDR", "servicecidrs").ClusterWide().Status();

  g.group = "discovery.k8s.io";
  g.Add<discovery::v1::EndpointSlice>("EndpointSlice", "endpointslices");

  g.group = "storage.k8s.io";
  g.Add<storage::v1::CSIDriver>("CSIDriver", "csidrivers").ClusterWide();
  g.Add<storage::v1::CSINode>("CSINode", "csinodes").ClusterWide();
  g.Add<storage::v1::CSIStorageCapacity>("CSIStorageCapacity", "csistoragecapacities");
  g.Add<storage::v1::StorageClass>("StorageClass", "storageclasses").ClusterWide().Short("sc");
  g.Add<storage::v1::VolumeAttachment>("VolumeAttachment", "volumeattachments").ClusterWide().Status();
  g.Add<storage::v1::VolumeAttributesClass>("VolumeAttributesClass", "volumeattributesclasses").ClusterWide()
      .Short("vac");

  g.group = "resource.k8s.io";
  g.Add<resource::v1::DeviceClass>("DeviceClass", "deviceclasses").ClusterWide();
  g.Add<resource::v1::ResourceClaim>("ResourceClaim", "resourceclaims").Status();
  g.Add<resource::v1::ResourceClaimTemplate>("ResourceClaimTemplate", "resourceclaimtemplates");
  g.Add<resource::v1::ResourceSlice>("ResourceSlice", "resourceslices").ClusterWide()
      .Fields("spec.driver,spec.nodeName");

  g.group = "flowcontrol.apiserver.k8s.io";
  g.Add<flowcontrol::v1::FlowSchema>("FlowSchema", "flowschemas").ClusterWide().Status();
  g.Add<flowcontrol::v1::PriorityLevelConfiguration>("PriorityLevelConfiguration", "prioritylevelconfigurations")
      .ClusterWide().Status();

  g.group = "coordination.k8s.io";
  g.Add<coordination::v1::Lease>("Lease", "leases");

  g.group = "events.k8s.io";
  g.Add<events::v1::Event>("Event", "events").Short("ev").ViewOf("events")
      .Fields("regarding.kind,regarding.namespace,regarding.name,regarding.uid,regarding.apiVersion,"
              "regarding.resourceVersion,regarding.fieldPath,reason,reportingController,type");

  ResourceGroup usage{all, "metrics.k8s.io", "v1beta1"};
  usage.Add<metrics::v1beta1::NodeMetrics>("NodeMetrics", "nodes").ClusterWide().Unstored("get,list");
  usage.Add<metrics::v1beta1::PodMetrics>("PodMetrics", "pods").Unstored("get,list");
}

void AddExtensionResources(std::vector<Resource>& all) {
  namespace hooks = admissionregistration::v1;
  ResourceGroup g{all, "admissionregistration.k8s.io"};
  g.Add<hooks::MutatingWebhookConfiguration>("MutatingWebhookConfiguration", "mutatingwebhookconfigurations")
      .ClusterWide().In("api-extensions");
  g.Add<hooks::ValidatingAdmissionPolicy>("ValidatingAdmissionPolicy", "validatingadmissionpolicies")
      .ClusterWide().In("api-extensions").Status();
  g.Add<hooks::ValidatingAdmissionPolicyBinding>("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings")
      .ClusterWide().In("api-extensions");
  g.Add<hooks::ValidatingWebhookConfiguration>("ValidatingWebhookConfiguration", "validatingwebhookconfigurations")
      .ClusterWide().In("api-extensions");

  g.group = "apiextensions.k8s.io";
  g.Add<meta::v1::Unstructured>("CustomResourceDefinition", "customresourcedefinitions").ClusterWide()
      .Short("crd,crds").In("api-extensions").Status();

  g.group = "apiregistration.k8s.io";
  g.Add<apiregistration::v1::APIService>("APIService", "apiservices").ClusterWide().In("api-extensions").Status();
}
// clang-format on

}  // namespace

const std::vector<Resource>& BuiltinResources() {
  static const std::vector<Resource>* const resources = [] {
    auto* all = new std::vector<Resource>;
    AddCoreResources(*all);
    AddWorkloadResources(*all);
    AddAccessResources(*all);
    AddInfrastructureResources(*all);
    AddExtensionResources(*all);
    return all;
  }();
  return *resources;
}

}  // namespace skiff::api
