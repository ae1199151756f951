// Tables of configuration, nodes, events, storage and access.

#include <array>
#include <set>

#include "api/table/layout.h"
#include "base/text.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"
#include "proto/coordination/v1/lease.pb.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/event.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/events/v1/event.pb.h"
#include "proto/node/v1/runtime_class.pb.h"
#include "proto/rbac/v1/rbac.pb.h"
#include "proto/scheduling/v1/priority_class.pb.h"
#include "proto/storage/v1/storage.pb.h"
#include "proto/storage/v1/volume_attributes_class.pb.h"

namespace skiff::api {
namespace {

// For a table of the name, what `middle` gives, and the age.
template <typename T, typename Middle>
TableLayout NamedAndAged(std::string_view columns, Middle middle) {
  return LayoutOf<T>(columns, [middle](const T& object, Time now) {
    JsonArray cells;
    cells.emplace_back(object.metadata().name());
    if constexpr (std::is_same_v<decltype(middle(object)), JsonArray>) {
      for (Json& cell : middle(object)) cells.push_back(std::move(cell));
    } else {
      cells.emplace_back(middle(object));
    }
    cells.emplace_back(AgeCell(object, now));
    return cells;
  });
}

std::string AmountCell(const auto& amounts, const std::string& name, std::string_view otherwise = "") {
  const auto found = amounts.find(name);
  return std::string(found == amounts.end() ? otherwise : found->second.text());
}

JsonArray QuotaCells(const core::v1::ResourceQuota& quota) {
  std::array<std::set<std::string>, 2> requests_and_limits;
  for (const auto& [name, most] : quota.status().hard()) {
    requests_and_limits[name.starts_with("limits.") ? 1 : 0].insert(
        fmt::format("{}: {}/{}", name, AmountCell(quota.status().used(), name, "0"), most.text()));
  }
  return {JoinedCell(requests_and_limits[0], std::identity(), ", "),
          JoinedCell(requests_and_limits[1], std::identity(), ", ")};
}

JsonArray NodeCells(const core::v1::Node& node, Time now) {
  const core::v1::NodeStatus& status = node.status();
  std::string state = ConditionHolds(status, "Ready")
                          ? "Ready"
                          : (ConditionOfType(status, "Ready") != nullptr ? "NotReady" : "Unknown");
  if (node.spec().unschedulable()) state += ",SchedulingDisabled";
  std::set<std::string_view> roles;
  for (const auto& [key, value] : node.metadata().labels()) {
    if (key.starts_with("node-role.kubernetes.io/")) roles.insert(Cut(key, '/').second);
    if (key == "kubernetes.io/role") roles.insert(value);
  }
  const auto address = [&](std::string_view type) {
    const auto found = std::ranges::find(status.addresses(), type, &core::v1::NodeAddress::type);
    return found == status.addresses().end() ? "<none>" : found->address();
  };
  const core::v1::NodeSystemInfo& info = status.node_info();
  return {node.metadata().name(),
          state,
          CellOr(JoinedCell(roles, std::identity())),
          AgeCell(node, now),
          info.kubelet_version(),
          address("InternalIP"),
          address("ExternalIP"),
          CellOr(info.os_image(), "<unknown>"),
          CellOr(info.kernel_version(), "<unknown>"),
          CellOr(info.container_runtime_version(), "<unknown>")};
}

JsonArray EventCells(const core::v1::Event& event, Time now) {
  const auto since = [&](int64_t seconds, int64_t otherwise) {
    meta::v1::Time timestamp;
    timestamp.set_seconds(seconds != 0 ? seconds : otherwise);
    return TimeSince(timestamp, now);
  };
  const int64_t first =
      event.first_timestamp().seconds() != 0 ? event.first_timestamp().seconds() : event.event_time().seconds();
  const int64_t last =
      event.has_series() ? event.series().last_observed_time().seconds() : event.last_timestamp().seconds();
  const core::v1::ObjectReference& subject = event.involved_object();
  const std::array source = {CellOr(event.source().component(), event.reporting_component()),
                             CellOr(event.source().host(), event.reporting_instance())};
  return {since(last, first),
          event.type(),
          event.reason(),
          JoinedCell(std::array{Lower(subject.kind()), subject.name()}, std::identity(), "/"),
          subject.field_path(),
          JoinedCell(source, std::identity(), ", "),
          Trim(event.message()),
          since(first, 0),
          event.has_series() ? event.series().count() : std::max(event.count(), 1),
          event.metadata().name()};
}

JsonArray ModernEventCells(const events::v1::Event& modern, Time now) {
  core::v1::Event event;
  event.mutable_metadata()->set_name(modern.metadata().name());
  *event.mutable_involved_object() = modern.regarding();
  *event.mutable_source() = modern.deprecated_source();
  *event.mutable_first_timestamp() = modern.deprecated_first_timestamp();
  *event.mutable_last_timestamp() = modern.deprecated_last_timestamp();
  *event.mutable_event_time() = modern.event_time();
  if (modern.has_series()) Decode(Encode(modern.series()), *event.mutable_series());
  event.set_type(modern.type());
  event.set_reason(modern.reason());
  event.set_message(modern.note());
  event.set_count(modern.deprecated_count());
  event.set_reporting_component(modern.reporting_controller());
  event.set_reporting_instance(modern.reporting_instance());
  return EventCells(event, now);
}

std::string AccessModesCell(const auto& modes) {
  using Abbreviation = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Abbreviation, 4> kModes = {
      {{"ReadWriteOnce", "RWO"}, {"ReadOnlyMany", "ROX"}, {"ReadWriteMany", "RWX"}, {"ReadWriteOncePod", "RWOP"}}};
  return JoinedCell(kModes, [&](const Abbreviation& mode) { return Contains(modes, mode.first) ? mode.second : ""; });
}

std::string VolumePhaseCell(const auto& object) {
  return object.metadata().has_deletion_timestamp() ? "Terminating" : object.status().phase();
}

JsonArray ClaimCells(const core::v1::PersistentVolumeClaim& claim, Time now) {
  const core::v1::PersistentVolumeClaimSpec& spec = claim.spec();
  return {claim.metadata().name(),
          VolumePhaseCell(claim),
          spec.volume_name(),
          AmountCell(claim.status().capacity(), "storage"),
          AccessModesCell(claim.status().access_modes()),
          spec.storage_class_name(),
          CellOr(spec.volume_attributes_class_name(), "<unset>"),
          AgeCell(claim, now),
          spec.volume_mode()};
}

JsonArray PersistentVolumeCells(const core::v1::PersistentVolume& volume, Time now) {
  const core::v1::PersistentVolumeSpec& spec = volume.spec();
  return {volume.metadata().name(),
          AmountCell(spec.capacity(), "storage"),
          AccessModesCell(spec.access_modes()),
          spec.persistent_volume_reclaim_policy(),
          VolumePhaseCell(volume),
          spec.has_claim_ref() ? spec.claim_ref().namespace_() + '/' + spec.claim_ref().name() : "",
          spec.storage_class_name(),
          CellOr(spec.volume_attributes_class_name(), "<unset>"),
          volume.status().reason(),
          AgeCell(volume, now),
          spec.volume_mode()};
}

JsonArray StorageClassCells(const storage::v1::StorageClass& object, Time now) {
  const bool is_default =
      ValueOf(object.metadata().annotations(), "storageclass.kubernetes.io/is-default-class") == "true";
  return {object.metadata().name() + (is_default ? " (default)" : ""),
          object.provisioner(),
          object.reclaim_policy(),
          object.volume_binding_mode(),
          object.allow_volume_expansion(),
          AgeCell(object, now)};
}

JsonArray CsiDriverCells(const storage::v1::CSIDriver& driver) {
  const storage::v1::CSIDriverSpec& spec = driver.spec();
  return {spec.attach_required(),
          spec.pod_info_on_mount(),
          spec.storage_capacity(),
          CellOr(JoinedCell(spec.token_requests(), &storage::v1::TokenRequest::audience), "<unset>"),
          spec.requires_republish(),
          JoinedCell(spec.volume_lifecycle_modes(), std::identity())};
}

template <typename T>
TableLayout RoleBindingLayout() {
  return LayoutOf<T>("Name,Role,Age,Users*,Groups*,ServiceAccounts*", [](const T& binding, Time now) {
    const auto subjects = [&](std::string_view kind) {
      return JoinedCell(
          binding.subjects(),
          [&](const rbac::v1::Subject& subject) -> std::string {
            if (subject.kind() != kind) return "";
            return kind == "ServiceAccount" ? subject.namespace_() + '/' + subject.name() : subject.name();
          },
          ", ");
    };
    return JsonArray{binding.metadata().name(), binding.role_ref().kind() + '/' + binding.role_ref().name(),
                     AgeCell(binding, now),     subjects("User"),
                     subjects("Group"),         subjects("ServiceAccount")};
  });
}

JsonArray DefinitionCells(std::string_view definition, Time /*now*/) {
  const meta::v1::ObjectMeta metadata = MetaView(definition).Decode();
  return {metadata.name(), FormatTime(TimeOf(metadata.creation_timestamp()))};
}

}  // namespace

void AddClusterLayouts(std::vector<TableLayout>& layouts) {
  constexpr std::string_view kEventColumns =
      "Last Seen,Type,Reason,Object,Subobject*,Source*,Message,First Seen*,Count*,Name*";
  constexpr std::string_view kWebhookColumns = "Name,Webhooks:integer,Age";
  const auto webhooks = [](const auto& configuration) { return configuration.webhooks_size(); };
  layouts.insert(
      layouts.end(),
      {
          NamedAndAged<core::v1::ConfigMap>("Name,Data,Age",
                                            [](const auto& map) { return map.data_size() + map.binary_data_size(); }),
          NamedAndAged<core::v1::Secret>(
              "Name,Type,Data,Age", [](const auto& secret) { return JsonArray{secret.type(), secret.data_size()}; }),
          NamedAndAged<core::v1::ServiceAccount>("Name,Secrets,Age",
                                                 [](const auto& account) { return account.secrets_size(); }),
          NamedAndAged<core::v1::Namespace>("Name,Status,Age",
                                            [](const auto& space) { return space.status().phase(); }),
          NamedAndAged<core::v1::ResourceQuota>("Name,Request,Limit,Age", QuotaCells),
          NamedAndAged<coordination::v1::Lease>("Name,Holder,Age",
                                                [](const auto& lease) { return lease.spec().holder_identity(); }),
          LayoutOf<core::v1::Node>(
              "Name,Status,Roles,Age,Version,Internal-IP*,External-IP*,OS-Image*,Kernel-Version*,Container-Runtime*",
              NodeCells),
          LayoutOf<core::v1::Event>(kEventColumns, EventCells),
          LayoutOf<events::v1::Event>(kEventColumns, ModernEventCells),
          LayoutOf<core::v1::PersistentVolumeClaim>(
              "Name,Status,Volume,Capacity,Access Modes,StorageClass,VolumeAttributesClass,Age,VolumeMode*",
              ClaimCells),
          LayoutOf<core::v1::PersistentVolume>(
              "Name,Capacity,Access Modes,Reclaim "
              "Policy,Status,Claim,StorageClass,VolumeAttributesClass,Reason,Age,VolumeMode*",
              PersistentVolumeCells),
          LayoutOf<storage::v1::StorageClass>(
              "Name,Provisioner,ReclaimPolicy,VolumeBindingMode,AllowVolumeExpansion,Age", StorageClassCells),
          NamedAndAged<storage::v1::CSIDriver>(
              "Name,AttachRequired:boolean,PodInfoOnMount:boolean,StorageCapacity:boolean,TokenRequests,"
              "RequiresRepublish:boolean,Modes,Age",
              CsiDriverCells),
          NamedAndAged<storage::v1::VolumeAttributesClass>("Name,DriverName,Age",
                                                           [](const auto& object) { return object.driver_name(); }),
          NamedAndAged<storage::v1::CSINode>("Name,Drivers:integer,Age",
                                             [](const auto& node) { return node.spec().drivers_size(); }),
          NamedAndAged<storage::v1::VolumeAttachment>("Name,Attacher,PV,Node,Attached:boolean,Age",
                                                      [](const auto& attachment) {
                                                        const auto& spec = attachment.spec();
                                                        return JsonArray{
                                                            spec.attacher(), spec.source().persistent_volume_name(),
                                                            spec.node_name(), attachment.status().attached()};
                                                      }),
          LayoutOf<scheduling::v1::PriorityClass>("Name,Value:integer,Global-Default:boolean,Age,PreemptionPolicy",
                                                  [](const auto& priority, Time now) {
                                                    return JsonArray{priority.metadata().name(), priority.value(),
                                                                     priority.global_default(), AgeCell(priority, now),
                                                                     priority.preemption_policy()};
                                                  }),
          NamedAndAged<node::v1::RuntimeClass>("Name,Handler,Age",
                                               [](const auto& runtime) { return runtime.handler(); }),
          RoleBindingLayout<rbac::v1::RoleBinding>(),
          RoleBindingLayout<rbac::v1::ClusterRoleBinding>(),
          NamedAndAged<admissionregistration::v1::MutatingWebhookConfiguration>(kWebhookColumns, webhooks),
          NamedAndAged<admissionregistration::v1::ValidatingWebhookConfiguration>(kWebhookColumns, webhooks),
          {&meta::v1::Unstructured::default_instance(), "Name,Created At:date", DefinitionCells,
           "customresourcedefinitions.apiextensions.k8s.io"},
      });
}

}  // namespace skiff::api
