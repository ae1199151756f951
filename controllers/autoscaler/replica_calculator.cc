#include "controllers/autoscaler/replica_calculator.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>

#include "api/conditions.h"
#include "api/quantity.h"
#include "api/selector/selector.h"
#include "controllers/runner/plan.h"

namespace skiff::controllers {
namespace {

using core::v1::Pod;

// A metric that each pod has. That of a metrics adapter has no resource.
struct Gauge {
  const std::string& resource;
  const std::string& container;  // Empty for the whole pod.
  const autoscaling::v2::MetricTarget& target;

  bool of_requests() const { return !target.has_average_value(); }
  bool Covers(const std::string& name) const { return container.empty() || container == name; }
  std::string Amount(double thousandths) const {
    const auto amount = static_cast<int64_t>(std::clamp(thousandths, -9e18, 9e18));
    return resource == "memory" && amount % 1000 == 0 ? api::BinaryQuantity(amount / 1000) : api::MilliQuantity(amount);
  }
};

// Some pods' usage and requests, in thousandths. Sums of memory outgrow 64 bits.
struct Tally {
  int64_t pods = 0;
  double used = 0;
  double requested = 0;

  void Add(const Tally& other) { *this = {pods + other.pods, used + other.used, requested + other.requested}; }
  // Both are whole numbers, as on Kubernetes.
  double Average() const { return std::floor(used / static_cast<double>(pods)); }
  double Percent() const { return std::min<double>(std::floor(used * 100 / requested), INT32_MAX); }
};

struct PodGroups {
  Tally measured;
  Tally unready;
  Tally unmeasured;
};

template <typename Amounts>
std::optional<double> ThousandthsOf(const Amounts& amounts, const std::string& resource) {
  const auto found = amounts.find(resource);
  if (found == amounts.end()) return std::nullopt;
  return static_cast<double>(api::MilliValue(found->second.text()).value_or(0));
}

Result<double> RequestOfPod(const Pod& pod, const Gauge& gauge) {
  if (!gauge.of_requests()) return 0.0;
  const std::optional<double> whole_pod = ThousandthsOf(pod.spec().resources().requests(), gauge.resource);
  if (whole_pod && gauge.container.empty()) return *whole_pod;
  double sum = 0;
  for (const auto* containers : {&pod.spec().containers(), &pod.spec().init_containers()}) {
    for (const core::v1::Container& container : *containers) {
      const bool lasts = containers == &pod.spec().containers() || container.restart_policy() == "Always";
      if (!lasts || !gauge.Covers(container.name())) continue;
      const std::optional<double> request = ThousandthsOf(container.resources().requests(), gauge.resource);
      if (!request) {
        return Fail(Reason::kInvalid, "missing request for {} in container {} of Pod {}", gauge.resource,
                    container.name(), pod.metadata().name());
      }
      sum += *request;
    }
  }
  return sum;
}

std::optional<double> UsageOfPod(const metrics::v1beta1::PodMetrics& usage, const Gauge& gauge) {
  std::optional<double> sum;
  for (const metrics::v1beta1::ContainerMetrics& container : usage.containers()) {
    if (!gauge.Covers(container.name())) continue;
    const std::optional<double> used = ThousandthsOf(container.usage(), gauge.resource);
    if (!used) return std::nullopt;
    sum = sum.value_or(0) + *used;
  }
  return sum;
}

// A starting pod's CPU says nothing about load. After its first minutes, only a pod that was never ready is starting.
bool IsStillStarting(const Pod& pod, const metrics::v1beta1::PodMetrics& usage, Time now) {
  constexpr Duration kFirstReadiness = std::chrono::seconds(30);
  const core::v1::PodCondition* ready = api::FindCondition(pod.status().conditions(), "Ready");
  if (ready == nullptr || !pod.status().has_start_time()) return true;
  const Time started = std::min(api::TimeOf(pod.status().start_time()), now);
  const Time changed = api::TimeOf(ready->last_transition_time());
  if (started + kPodInitialization <= now) return ready->status() == "False" && started + kFirstReadiness > changed;
  const Duration window = ParseDuration(usage.window()).value_or(Duration::zero());
  return ready->status() == "False" || api::TimeOf(usage.timestamp()) - window < changed;
}

Error NoPodsSelected() {
  return Fail(Reason::kNotFound, "no pods returned by selector while calculating replica count");
}

Error NoPodsMeasured() {
  return Fail(Reason::kNotFound, "did not receive metrics for targeted pods (pods might be unready)");
}

bool IsIgnoredPod(const Pod& pod) {
  return pod.metadata().has_deletion_timestamp() || pod.status().phase() == "Failed";
}

Result<PodGroups> GroupPods(const PodSample& sample, const Gauge& gauge, Time now) {
  if (sample.pods.empty()) return NoPodsSelected();
  if (sample.usage.empty()) return Fail(Reason::kNotFound, "no metrics returned from resource metrics API");
  PodGroups groups;
  for (const Pod& pod : sample.pods) {
    if (IsIgnoredPod(pod)) continue;
    const double requested = SKIFF_TRY(RequestOfPod(pod, gauge));
    const auto usage = sample.usage.find(pod.metadata().name());
    const std::optional<double> used = usage == sample.usage.end() ? std::nullopt : UsageOfPod(usage->second, gauge);
    if (pod.status().phase() == "Pending" ||
        (used && gauge.resource == "cpu" && IsStillStarting(pod, usage->second, now))) {
      groups.unready.Add({1, 0, requested});
    } else {
      (used ? groups.measured : groups.unmeasured).Add({1, used.value_or(0), requested});
    }
  }
  if (groups.measured.pods == 0) return NoPodsMeasured();
  if (gauge.of_requests() && groups.measured.requested == 0) {
    return Fail(Reason::kInvalid, "the pods request no {}", gauge.resource);
  }
  return groups;
}

double TargetOf(const Gauge& gauge) {
  if (gauge.of_requests()) return gauge.target.average_utilization();
  return static_cast<double>(api::MilliValue(gauge.target.average_value().text()).value_or(0));
}

double RatioToTarget(const Tally& tally, const Gauge& gauge) {
  return (gauge.of_requests() ? tally.Percent() : tally.Average()) / TargetOf(gauge);
}

// Pods that gave no usable reading are assumed to speak against the change: idle when scaling up, and fully busy
// when scaling down. Of three pods at 10% and one unmeasured, with a target of 50%: 130 / 4 = 32%, so 3 replicas,
// not 1.
Tally WithCautiousGuesses(PodGroups groups, const Gauge& gauge, double ratio) {
  Tally all = groups.measured;
  if (ratio < 1) {
    groups.unmeasured.used = gauge.of_requests() ? groups.unmeasured.requested * std::max(100.0, TargetOf(gauge)) / 100
                                                 : static_cast<double>(groups.unmeasured.pods) * TargetOf(gauge);
  }
  if (ratio != 1) all.Add(groups.unmeasured);
  if (ratio > 1) all.Add(groups.unready);
  return all;
}

bool IsTolerated(double ratio, Tolerance tolerance) { return 1 - tolerance.down <= ratio && ratio <= 1 + tolerance.up; }

int64_t WholeReplicas(double replicas) {
  return static_cast<int64_t>(std::clamp<double>(std::ceil(replicas), 0, INT32_MAX));
}

int64_t ReplicasFor(const PodGroups& groups, const Gauge& gauge, int64_t current, Tolerance tolerance) {
  const double measured_ratio = RatioToTarget(groups.measured, gauge);
  const Tally all = WithCautiousGuesses(groups, gauge, measured_ratio);
  const double ratio = RatioToTarget(all, gauge);
  if (IsTolerated(ratio, tolerance)) return current;
  const int64_t replicas = WholeReplicas(ratio * static_cast<double>(all.pods));
  if (all.pods == groups.measured.pods) return replicas;
  // Guesses may dampen a change, but never turn it round.
  if ((ratio > 1) != (measured_ratio > 1)) return current;
  return ratio > 1 ? std::max(replicas, current) : std::min(replicas, current);
}

Result<Proposal> ProposeForGauge(const Gauge& gauge, const PodSample& sample, int64_t current, Tolerance tolerance,
                                 Time now, autoscaling::v2::MetricValueStatus& reading) {
  if (TargetOf(gauge) <= 0) return Fail(Reason::kInvalid, "neither an average utilization nor an average value is set");
  const Result<PodGroups> groups = GroupPods(sample, gauge, now);
  if (!groups.ok()) {
    return Within(fmt::format("failed to get {} {}", gauge.resource, gauge.of_requests() ? "utilization" : "usage"),
                  groups.error());
  }
  const Tally& measured = groups->measured;
  Proposal proposal{.replicas = ReplicasFor(*groups, gauge, current, tolerance)};
  proposal.metric = gauge.resource + (gauge.container.empty() ? " resource" : " container resource");
  reading.mutable_average_value()->set_text(gauge.Amount(measured.Average()));
  std::string level =
      fmt::format("{} against a target of {}", reading.average_value().text(), gauge.target.average_value().text());
  if (gauge.of_requests()) {
    reading.set_average_utilization(static_cast<int32_t>(measured.Percent()));
    proposal.metric += " utilization (percentage of request)";
    level =
        fmt::format("{}% against a target of {}%", reading.average_utilization(), gauge.target.average_utilization());
  }
  const int64_t others = groups->unready.pods + groups->unmeasured.pods;
  proposal.why =
      fmt::format("{} is at {} on {}{}, which calls for {}", gauge.resource, level, Count(measured.pods, "pod"),
                  others > 0 ? fmt::format(" ({} more unready or unmeasured)", others) : "", proposal.replicas);
  return proposal;
}

Result<Proposal> ProposeForPodValues(const Gauge& gauge, const MetricValues& values, const PodSample& sample,
                                     int64_t current, Tolerance tolerance,
                                     autoscaling::v2::MetricValueStatus& reading) {
  if (TargetOf(gauge) <= 0) return Fail(Reason::kInvalid, "no average value is set as the target");
  if (sample.pods.empty()) return NoPodsSelected();
  PodGroups groups;
  for (const Pod& pod : sample.pods) {
    if (IsIgnoredPod(pod)) continue;
    const auto value = values.find(pod.metadata().name());
    if (pod.status().phase() == "Pending") {
      groups.unready.Add({1});
    } else if (value == values.end()) {
      groups.unmeasured.Add({1});
    } else {
      groups.measured.Add({1, value->second});
    }
  }
  if (groups.measured.pods == 0) return NoPodsMeasured();
  reading.mutable_average_value()->set_text(gauge.Amount(groups.measured.Average()));
  return Proposal{.replicas = ReplicasFor(groups, gauge, current, tolerance)};
}

// One figure for the whole target. With a value of 30 and 4 ready pods, a target value of 20 calls for 30 / 20 * 4 = 6
// replicas, and a target average of 20 for 30 / 20, so 2.
Result<Proposal> ProposeForTotal(const Gauge& gauge, bool per_pod, const MetricValues& values, const PodSample& sample,
                                 int64_t current, int64_t running, Tolerance tolerance,
                                 autoscaling::v2::MetricValueStatus& reading) {
  const std::string& wanted = (per_pod ? gauge.target.average_value() : gauge.target.value()).text();
  const auto target = static_cast<double>(api::MilliValue(wanted).value_or(0));
  if (target <= 0) return Fail(Reason::kInvalid, "neither a value target nor an average value target was set");
  double total = 0;
  for (const auto& [name, value] : values) total += value;
  if (per_pod) {
    const auto replicas = static_cast<double>(running);
    reading.mutable_average_value()->set_text(gauge.Amount(std::ceil(total / std::max(replicas, 1.0))));
    const bool close = running > 0 && IsTolerated(total / (target * replicas), tolerance);
    return Proposal{.replicas = close ? running : WholeReplicas(total / target)};
  }
  reading.mutable_value()->set_text(gauge.Amount(total));
  const double ratio = total / target;
  if (current == 0) return Proposal{.replicas = WholeReplicas(ratio)};
  if (IsTolerated(ratio, tolerance)) return Proposal{.replicas = current};
  if (sample.pods.empty()) return Within("unable to calculate ready pods", NoPodsSelected());
  const auto ready = std::ranges::count_if(sample.pods, [](const Pod& pod) {
    return pod.status().phase() == "Running" && api::Holds(pod.status().conditions(), "Ready");
  });
  return Proposal{.replicas = WholeReplicas(ratio * static_cast<double>(ready))};
}

// Starts the metric's status, and returns the place in it for the reading.
autoscaling::v2::MetricValueStatus& StartStatus(const autoscaling::v2::MetricSpec& metric,
                                                autoscaling::v2::MetricStatus& status) {
  const auto start = [](const auto& source, auto* part) {
    *part->mutable_metric() = source.metric();
    return part->mutable_current();
  };
  status.set_type(metric.type());
  if (metric.type() == "Pods") return *start(metric.pods(), status.mutable_pods());
  if (metric.type() == "External") return *start(metric.external(), status.mutable_external());
  *status.mutable_object()->mutable_described_object() = metric.object().described_object();
  return *start(metric.object(), status.mutable_object());
}

}  // namespace

Result<Proposal> ProposeFromValues(const autoscaling::v2::MetricSpec& metric, const Result<MetricValues>& values,
                                   const PodSample& sample, int64_t current, int64_t running, Tolerance tolerance) {
  const bool of_pods = metric.type() == "Pods";
  const bool external = metric.type() == "External";
  const auto pick = [&](const auto& part) -> const auto& {
    return of_pods ? part(metric.pods()) : external ? part(metric.external()) : part(metric.object());
  };
  const auto& id = pick([](const auto& source) -> const auto& { return source.metric(); });
  const auto& target = pick([](const auto& source) -> const auto& { return source.target(); });
  const bool per_pod = external ? target.has_average_value() : of_pods || target.type() == "AverageValue";
  if (!values.ok())
    return Within(fmt::format("unable to get {}metric {}", external ? "external " : "", id.name()), values.error());

  const std::string none;
  const Gauge gauge{none, none, target};
  autoscaling::v2::MetricStatus status;
  autoscaling::v2::MetricValueStatus& reading = StartStatus(metric, status);
  Proposal proposal =
      SKIFF_TRY(of_pods ? ProposeForPodValues(gauge, *values, sample, current, tolerance, reading)
                        : ProposeForTotal(gauge, per_pod, *values, sample, current, running, tolerance, reading));
  // Kubernetes calls an object's metric external too, where its target is an average.
  if (!of_pods && (external || per_pod)) {
    const std::string selector = api::LabelSelector::From(id.selector()).value_or({}).Text();
    proposal.metric = fmt::format("external metric {}({})", id.name(), id.has_selector() ? selector : "nil");
  } else {
    proposal.metric =
        fmt::format("{} metric {}", of_pods ? "pods" : metric.object().described_object().kind(), id.name());
  }
  proposal.why = fmt::format("{} is at {}{} against a target of {}, which calls for {}", id.name(),
                             (per_pod ? reading.average_value() : reading.value()).text(), per_pod ? " a pod" : "",
                             (per_pod ? target.average_value() : target.value()).text(), proposal.replicas);
  proposal.status = std::move(status);
  return proposal;
}

Result<Proposal> ProposeReplicas(const autoscaling::v2::MetricSpec& metric, const PodSample& sample, int64_t current,
                                 Tolerance tolerance, Time now) {
  const bool of_container = metric.type() == "ContainerResource";
  if (metric.type() != "Resource" && !of_container) {
    return Fail(Reason::kInvalid, "no values were read for a metric of type {:?}", metric.type());
  }
  const auto& whole = metric.resource();
  const auto& part = metric.container_resource();
  const std::string every_container;
  const Gauge gauge = of_container ? Gauge{part.name(), part.container(), part.target()}
                                   : Gauge{whole.name(), every_container, whole.target()};
  autoscaling::v2::MetricValueStatus reading;
  Proposal proposal = SKIFF_TRY(ProposeForGauge(gauge, sample, current, tolerance, now, reading));
  proposal.status.set_type(metric.type());
  if (of_container) {
    proposal.status.mutable_container_resource()->set_name(gauge.resource);
    proposal.status.mutable_container_resource()->set_container(gauge.container);
    *proposal.status.mutable_container_resource()->mutable_current() = std::move(reading);
  } else {
    proposal.status.mutable_resource()->set_name(gauge.resource);
    *proposal.status.mutable_resource()->mutable_current() = std::move(reading);
  }
  return proposal;
}

}  // namespace skiff::controllers
