// Tables of the control plane's own health and configuration.

#include "api/table/layout.h"
#include "proto/core/v1/component_status.pb.h"
#include "proto/flowcontrol/v1/flowcontrol.pb.h"

namespace skiff::api {
namespace {

JsonArray ComponentCells(const core::v1::ComponentStatus& component, Time /*now*/) {
  const auto* health = ConditionOfType(component, "Healthy");
  if (health == nullptr) return {component.metadata().name(), "Unknown", "", ""};
  return {component.metadata().name(), health->status() == "True" ? "Healthy" : "Unhealthy", health->message(),
          health->error()};
}

JsonArray FlowSchemaCells(const flowcontrol::v1::FlowSchema& schema, Time now) {
  const auto* dangling = ConditionOfType(schema.status(), "Dangling");
  return {schema.metadata().name(),
          schema.spec().priority_level_configuration().name(),
          schema.spec().matching_precedence(),
          CellOr(schema.spec().distinguisher_method().type()),
          AgeCell(schema, now),
          dangling != nullptr ? dangling->status() : "?"};
}

JsonArray PriorityLevelCells(const flowcontrol::v1::PriorityLevelConfiguration& level, Time now) {
  const auto& limited = level.spec().limited();
  const auto& queuing = limited.limit_response().queuing();
  const auto cell = [](bool applies, int32_t number) { return applies ? Json(number) : Json("<none>"); };
  const bool queues = limited.limit_response().has_queuing();
  return {level.metadata().name(),
          level.spec().type(),
          cell(level.spec().has_limited(), limited.nominal_concurrency_shares()),
          cell(queues, queuing.queues()),
          cell(queues, queuing.hand_size()),
          cell(queues, queuing.queue_length_limit()),
          AgeCell(level, now)};
}

}  // namespace

void AddControlPlaneLayouts(std::vector<TableLayout>& layouts) {
  layouts.insert(layouts.end(),
                 {
                     LayoutOf<core::v1::ComponentStatus>("Name,Status,Message,Error", ComponentCells),
                     LayoutOf<flowcontrol::v1::FlowSchema>(
                         "Name,PriorityLevel,MatchingPrecedence,DistinguisherMethod,Age,MissingPL", FlowSchemaCells),
                     LayoutOf<flowcontrol::v1::PriorityLevelConfiguration>(
                         "Name,Type,NominalConcurrencyShares,Queues,HandSize,QueueLengthLimit,Age", PriorityLevelCells),
                 });
}

}  // namespace skiff::api
