#include "apiserver/validation/devices.h"

#include <algorithm>
#include <cctype>
#include <memory>

#include "api/ip_address.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"
#include "cel/program.h"

namespace skiff::apiserver {
namespace {

constexpr int kMaxAttributesOfDevice = 32;
constexpr int kMaxAttributeDomainBytes = 63;
constexpr int kMaxAttributeIdBytes = 32;

cel::ShapePtr DeviceShape() {
  const auto by_domain_and_id = [](cel::ShapePtr value) {
    return cel::ShapeOf(cel::Kind::kMap, cel::ShapeOf(cel::Kind::kMap, std::move(value), kMaxAttributesOfDevice),
                        kMaxAttributesOfDevice);
  };
  const auto device = std::make_shared<cel::Shape>(cel::Shape{.kind = cel::Kind::kMap, .record = true});
  device->fields = {{"driver", cel::ShapeOf(cel::Kind::kString, nullptr, kMaxAttributeDomainBytes)},
                    {"attributes", by_domain_and_id(cel::ShapeOf(cel::Kind::kAny, nullptr, 64))},
                    {"capacity", by_domain_and_id(cel::ShapeOf(cel::Kind::kQuantity))}};
  return device;
}

std::string_view CheckCIdentifier(std::string_view text) {
  const bool word = std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  return word && !text.empty() && (text[0] < '0' || text[0] > '9')
             ? ""
             : "must be letters, digits and '_', and not start with a digit";
}

// "ID" or "DOMAIN/ID". Kubernetes lets a name with more slashes pass.
void ValidateAttributeName(std::string_view name, const FieldPath& at) {
  if (!at.Present(name)) return;
  const std::vector<std::string_view> parts = Split(name, '/');
  if (parts.size() > 2) return;
  if (parts.size() == 2 && at.Present(parts[0])) {
    if (parts[0].size() > kMaxAttributeDomainBytes) at.TooLong(kMaxAttributeDomainBytes);
    at.Satisfies(Lower(parts[0]), api::CheckDnsSubdomain);
  }
  at.PresentAnd(parts.back(), CheckCIdentifier);
  if (parts.back().size() > kMaxAttributeIdBytes) at.TooLong(kMaxAttributeIdBytes);
}

// `request` is an exact request or a subrequest.
void ValidateDeviceChoice(const auto& request, const FieldPath& at) {
  ForEachAt(request.selectors(), at, "selectors", ValidateDeviceSelector);
  ForEachAt(request.tolerations(), at, "tolerations", [](const auto& toleration, const FieldPath& here) {
    if (toleration.operator_() == "Equal") here("value").Satisfies(toleration.value(), api::CheckLabelValue);
    if (toleration.operator_() == "Exists" && !toleration.value().empty())
      here("value").Invalid(toleration.value(), "must be empty for operator `Exists`");
  });
  if (request.allocation_mode() == "ExactCount") at("count").AtLeast(request.count(), 1);
  if (request.allocation_mode() == "All" && request.count() != 0)
    at("count").Invalid(request.count(), "must not be specified when allocationMode is 'All'");
}

void ValidateDeviceRequest(const resource::v1::DeviceRequest& request, const FieldPath& at) {
  constexpr std::string_view kOneWay = "exactly one of `exactly` or `firstAvailable` is required";
  if (!request.has_exactly() && request.first_available().empty()) at.Required(kOneWay);
  if (request.has_exactly() && !request.first_available().empty()) at.Invalid(kOneWay);
  if (request.has_exactly()) ValidateDeviceChoice(request.exactly(), at("exactly"));
  ForEachAt(request.first_available(), at, "firstAvailable",
            [](const auto& alternative, const FieldPath& here) { ValidateDeviceChoice(alternative, here); });
}

// Checks references to a claim's requests: "REQUEST" or "REQUEST/SUBREQUEST".
class DeviceRequestNames {
 public:
  explicit DeviceRequestNames(const resource::v1::DeviceClaim& claim) {
    for (const resource::v1::DeviceRequest& request : claim.requests()) {
      names_.insert(request.name());
      for (const auto& alternative : request.first_available())
        names_.insert(request.name() + '/' + alternative.name());
    }
  }

  void Check(const std::string& name, const FieldPath& at) const {
    if (!names_.contains(name)) at.Invalid(name, "must be the name of a request in the claim, or of its subrequest");
  }

  void CheckRequestsOf(const auto& holder, const FieldPath& at) const {
    SeenNames seen;
    ForEachAt(holder.requests(), at, "requests", [&](const std::string& name, const FieldPath& here) {
      Check(name, here);
      seen.Unique(name, here);
    });
  }

 private:
  std::set<std::string> names_;
};

void ValidateDeviceAllocation(const resource::v1::ResourceClaim& claim, const FieldPath& at) {
  const resource::v1::AllocationResult& allocation = claim.status().allocation();
  const DeviceRequestNames requests(claim.spec().devices());
  ForEachAt(allocation.devices().results(), at, "devices.results",
            [&](const auto& result, const FieldPath& here) { requests.Check(result.request(), here("request")); });
  ForEachAt(allocation.devices().config(), at, "devices.config",
            [&](const auto& config, const FieldPath& here) { requests.CheckRequestsOf(config, here); });
  if (allocation.has_node_selector()) ValidateNodeSelector(allocation.node_selector(), at("nodeSelector"));
}

std::string_view CheckInterfaceAddress(std::string_view text) {
  const std::optional<api::IpRange> range = api::IpRange::Parse(text);
  return range && range->Text() == text ? "" : "must be an address and a prefix in canonical form, such as 10.0.0.7/24";
}

void ValidateDeviceStatuses(const resource::v1::ResourceClaimStatus& status, const FieldPath& parent) {
  const std::set<std::string> allocated = AllocatedDeviceIds(status);
  std::set<std::string> seen;
  ForEachAt(status.devices(), parent, "devices", [&](const auto& device, const FieldPath& at) {
    const std::string id = DeviceIdOf(device);
    if (!allocated.contains(id)) at.Invalid(id, "must be an allocated device in the claim");
    if (!seen.insert(id).second) at("deviceID").Duplicate(id);
    ValidateConditions(device.conditions(), at);
    SeenNames addresses;
    ForEachAt(device.network_data().ips(), at, "networkData.ips", [&](const std::string& ip, const FieldPath& here) {
      here.Satisfies(ip, CheckInterfaceAddress);
      addresses.Unique(ip, here);
    });
  });
}

void ValidateOfferedDevice(const resource::v1::Device& device, const FieldPath& at) {
  if (device.attributes_size() + device.capacity_size() > kMaxAttributesOfDevice)
    at.Invalid(fmt::format("may not have more than {} attributes and capacities", kMaxAttributesOfDevice));
  const FieldPath attributes = at("attributes");
  for (const auto& [name, value] : device.attributes()) {
    ValidateAttributeName(name, attributes.Key(name));
    const int set =
        value.has_int_value() + value.has_bool_value() + value.has_string_value() + value.has_version_value();
    if (set == 0) attributes.Key(name).Required("exactly one value must be specified");
    if (set > 1) attributes.Key(name).Invalid("exactly one value must be specified");
  }
  for (const auto& [name, capacity] : device.capacity()) ValidateAttributeName(name, at("capacity").Key(name));
}

}  // namespace

void ValidateDeviceSelector(const resource::v1::DeviceSelector& selector, const FieldPath& at) {
  if (!selector.has_cel()) return;
  static const auto* const device = new cel::Variable{"device", DeviceShape()};
  const std::string& source = selector.cel().expression();
  const Result<cel::Program> program = cel::Program::Compile(source, {device, 1});
  const FieldPath expression = at("cel.expression");
  // Device selectors alone have this macro, which the checker takes for an unknown function.
  const bool binds = source.find("cel.bind") != std::string::npos;
  if (!program.ok() || (program->refusal() && !binds)) {
    expression.Invalid(source, "compilation failed: " + (program.ok() ? *program->refusal() : program.error()).message);
  } else if (program->result() != cel::Kind::kBool && program->result() != cel::Kind::kAny) {
    expression.Invalid(source, "must evaluate to bool");
  } else if (program->estimated_cost() > cel::kCostLimit) {
    expression.Forbidden("too complex, exceeds cost limit");
  }
}

void ValidateDeviceClaim(const resource::v1::DeviceClaim& claim, const FieldPath& at) {
  const DeviceRequestNames requests(claim);
  ForEachAt(claim.requests(), at, "requests", ValidateDeviceRequest);
  ForEachAt(claim.config(), at, "config",
            [&](const auto& config, const FieldPath& here) { requests.CheckRequestsOf(config, here); });
  ForEachAt(claim.constraints(), at, "constraints", [&](const auto& constraint, const FieldPath& here) {
    requests.CheckRequestsOf(constraint, here);
    const bool distinct = constraint.has_distinct_attribute() && !constraint.has_match_attribute();
    const std::string& name = distinct ? constraint.distinct_attribute() : constraint.match_attribute();
    const FieldPath attribute = here(distinct ? "distinctAttribute" : "matchAttribute");
    ValidateAttributeName(name, attribute);
    if (!name.empty() && !Contains(name, '/')) attribute.Invalid(name, "must include a domain");
  });
}

void ValidateDeviceClaimStatus(const resource::v1::ResourceClaim& claim, const resource::v1::ResourceClaim& old,
                               const FieldPath& at) {
  const resource::v1::ResourceClaimStatus& status = claim.status();
  if (status.has_allocation() && old.status().has_allocation()) {
    at("allocation").Immutable(SameMessage(status.allocation(), old.status().allocation()));
  } else {
    ValidateDeviceAllocation(claim, at("allocation"));
  }
  ValidateDeviceStatuses(status, at);
  if (status.reserved_for().empty()) return;
  if (!status.has_allocation()) return at("reservedFor").Forbidden("may not be specified without an `allocation`");
  if (!claim.metadata().has_deletion_timestamp()) return;
  SeenNames before;
  for (const auto& consumer : old.status().reserved_for()) before.Insert(consumer.uid());
  if (!std::ranges::all_of(status.reserved_for(), [&](const auto& consumer) { return before.Has(consumer.uid()); }))
    at("reservedFor").Forbidden("may not gain entries while the claim is being deleted");
}

void ValidateDeviceSlice(const resource::v1::ResourceSliceSpec& spec, const FieldPath& at) {
  if (spec.has_all_nodes() && !spec.all_nodes()) at("allNodes").Invalid("must be either unset or set to true");
  if (spec.has_node_selector()) {
    ValidateNodeSelector(spec.node_selector(), at("nodeSelector"));
    if (spec.node_selector().node_selector_terms_size() != 1)
      at("nodeSelector.nodeSelectorTerms").Invalid("must have exactly one node selector term");
  }
  constexpr std::string_view kOnePlace = "exactly one of `nodeName`, `nodeSelector` and `allNodes` is required";
  const int places = !spec.node_name().empty() + spec.has_node_selector() + spec.all_nodes();
  if (places == 0) at.Required(kOnePlace);
  if (places > 1) at.Invalid(kOnePlace);
  ForEachAt(spec.devices(), at, "devices", ValidateOfferedDevice);
}

std::set<std::string> AllocatedDeviceIds(const resource::v1::ResourceClaimStatus& status) {
  std::set<std::string> ids;
  for (const auto& result : status.allocation().devices().results()) ids.insert(DeviceIdOf(result));
  return ids;
}

}  // namespace skiff::apiserver
