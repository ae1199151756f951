#include "e2e/bench/fairness.h"

#include <fmt/ranges.h>

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "base/background_loop.h"
#include "e2e/bench/manifests.h"

namespace skiff::bench {
namespace {

using client::BodyFormat;
using client::Verb;

const api::ResourceId kFloodMaps{"", "v1", "configmaps"};
const api::ResourceId kFloodWidgets{"example.com", "v1", "widgets"};

// The rule compares every pair of numbers, which comes near the limit on one rule's cost.
constexpr const char* kFloodDefinition = R"json({"metadata": {"name": "widgets.example.com"}, "spec": {
  "group": "example.com", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
  "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object",
    "properties": {"numbers": {"type": "array", "maxItems": 300, "items": {"type": "integer"},
      "x-kubernetes-validations": [{"rule": "self.all(a, self.all(b, a + b >= 0))"}]}}}}}]}})json";

struct Flood {
  std::string_view name;
  std::function<client::Request(size_t round)> request;
  bool too_large = false;  // It is read and checked, and then refused.
  size_t connections = 0;  // If not as many as the options say.
};

// The format takes each number below `count`.
std::string JoinedForEach(size_t count, std::string_view format) {
  std::vector<std::string> items;
  while (items.size() < count) items.push_back(fmt::format(fmt::runtime(format), items.size()));
  return fmt::format("{}", fmt::join(items, ","));
}

std::string FloodMap(std::string_view name, std::string_view entries, size_t round) {
  return fmt::format(
      R"({{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"name":"{}"}},"data":{{"round":"{}",{}}}}})", name, round,
      entries);
}

client::Request FloodWrite(Verb verb, std::string name, BodyFormat format, std::string body) {
  client::Request request{verb, kFloodMaps, "default", std::move(name), "", format, std::move(body)};
  request.field_manager = "flooder";
  return request;
}

Result<std::vector<Flood>> PrepareFloods(Bench& bench) {
  const std::string entries = JoinedForEach(bench.Sized(20000), R"("key-{}":"a value of some length")");
  const std::string too_many = JoinedForEach(bench.Sized(80000), R"("key-{}":"a value of some length")");
  const std::string moves =
      JoinedForEach(bench.Sized(4999), R"({{"op":"move","from":"/data/key-{0}","path":"/data/moved"}},)"
                                       R"({{"op":"move","from":"/data/moved","path":"/data/key-{0}"}})");
  const std::string widget = fmt::format(
      R"({{"apiVersion":"example.com/v1","kind":"Widget","metadata":{{"generateName":"w-"}},"numbers":[{}]}})",
      JoinedForEach(bench.Sized(300), "{}"));
  const auto apply = [entries](size_t round) {
    return FloodWrite(Verb::kPatch, "large", BodyFormat::kApply, FloodMap("large", entries, round));
  };
  SKIFF_TRY(bench.https().Send(apply(0)));
  SKIFF_TRY(
      bench.https().Send(Creation({"apiextensions.k8s.io", "v1", "customresourcedefinitions"}, "", kFloodDefinition)));
  const std::string crowded = SKIFF_TRY(bench.NamespaceWithPods(bench.Sized(10000)));

  std::vector<Flood> floods;
  floods.push_back({"3 MB bodies",
                    [body = FloodMap("huge", too_many, 0)](size_t) { return Creation(kFloodMaps, "default", body); },
                    /*too_large=*/true});
  floods.push_back({"lists", [crowded](size_t) { return client::Request{Verb::kList, kPods, crowded}; }});
  floods.push_back({"patches", [moves](size_t) {
                      return FloodWrite(Verb::kPatch, "large", BodyFormat::kJsonPatch, '[' + moves + ']');
                    }});
  floods.push_back({"applies", apply});
  floods.push_back({"CEL", [widget](size_t) { return Creation(kFloodWidgets, "default", widget); }});
  floods.push_back({"all of those", [floods](size_t round) { return floods[round % floods.size()].request(round); },
                    /*too_large=*/true});
  floods.push_back({"lists, and ignore Retry-After", floods[1].request, /*too_large=*/false, bench.Sized(600)});
  return floods;
}

struct BystanderLatency {
  double read_seconds = 0;
  double write_seconds = 0;
};

// It reads and writes a pod in turn, with pauses, as a controller does.
Result<BystanderLatency> MeasureBystander(Bench& bench, size_t& round) {
  std::vector<double> reads;
  std::vector<double> writes;
  const auto time = [&](client::Request request, std::vector<double>& seconds) -> Result<> {
    SleepUntil(After(std::chrono::milliseconds(1)));
    const Deadline start = std::chrono::steady_clock::now();
    SKIFF_TRY(bench.driver().Send(std::move(request)));
    seconds.push_back(SecondsSince(start));
    return {};
  };
  while (reads.size() < bench.Sized(2000)) {
    SKIFF_TRY(time({Verb::kGet, kPods, "default", "bystander"}, reads));
    SKIFF_TRY(time(Relabelling(kPods, "default", "bystander", ++round), writes));
    bench.Progress(reads.size(), bench.Sized(2000));
  }
  return BystanderLatency{Percentile(reads, 0.99), Percentile(writes, 0.99)};
}

// Stands for another machine, so its thread gives way to the others. HTTP/2 connections live and end on that thread.
struct FloodingClient {
  ~FloodingClient() {
    loop.Run([this] { driver.reset(); });
  }

  BackgroundLoop loop;
  std::unique_ptr<Driver> driver;
};

// Floods until it is stopped.
class Flooder {
 public:
  Flooder(FloodingClient& client, const Flood& flood, size_t connections) {
    running_.Spawn(*Loop::Current(), [this, &client, &flood, connections] {
      client.loop.Run(
          [&] { ForEachConcurrently(connections, connections, [&](size_t) { SendAll(*client.driver, flood); }); });
    });
    answered_.Wait();
  }
  Flooder(const Flooder&) = delete;
  ~Flooder() { stopping_ = true; }

  // How many requests were served, and not refused with 429.
  Result<size_t> Stop() {
    stopping_ = true;
    running_.Join();
    SKIFF_TRY(outcome_);
    return served_;
  }

 private:
  void SendAll(Driver& driver, const Flood& flood) {
    while (!stopping_ && outcome_.ok()) {
      const Result<> sent = driver.Send(flood.request(++round_));
      answered_.Notify();
      if (sent.Is(Reason::kTooManyRequests)) continue;
      ++served_;
      const bool expected = sent.ok() || sent.Is(Reason::kConflict) ||
                            (flood.too_large && (sent.Is(Reason::kInvalid) || sent.Is(Reason::kAlreadyExists)));
      if (!expected) outcome_ = sent;
    }
  }

  std::atomic<bool> stopping_ = false;
  size_t round_ = 0;
  size_t served_ = 0;
  Result<> outcome_;
  Signal answered_;
  TaskGroup running_;
};

// Both are the administrator, so the server cannot tell them apart by name.
Result<> MeasureFairness(Bench& bench) {
  bench.Begin("Fairness: a quiet server");
  SKIFF_TRY(
      bench.LaunchAnew([&] { return bench.https().Send(Creation(kPods, "default", UnscheduledPod("bystander"))); }));
  const std::vector<Flood> floods = SKIFF_TRY(PrepareFloods(bench));
  FloodingClient flooding;
  flooding.driver = SKIFF_TRY(bench.ConnectAnother());
  size_t round = 0;
  BystanderLatency quiet;
  SKIFF_TRY(bench.Measure([&]() -> Result<> {
    quiet = SKIFF_TRY(MeasureBystander(bench, round));
    return {};
  }));
  bench.Report("read p99", quiet.read_seconds * 1e3, "ms");
  bench.Report("write p99", quiet.write_seconds * 1e3, "ms");

  for (const Flood& flood : floods) {
    const size_t connections = flood.connections > 0 ? flood.connections : bench.options().connections;
    bench.Begin(fmt::format("Fairness: {} connections flood it with {}", connections, flood.name));
    const Deadline start = std::chrono::steady_clock::now();
    Flooder flooder(flooding, flood, connections);
    const BystanderLatency flooded = SKIFF_TRY(MeasureBystander(bench, round));
    const size_t served = SKIFF_TRY(flooder.Stop());
    bench.Report("read p99, over the quiet one", flooded.read_seconds / quiet.read_seconds, "times");
    bench.Report("write p99, over the quiet one", flooded.write_seconds / quiet.write_seconds, "times");
    bench.Report("the flooder's rate", static_cast<double>(served) / SecondsSince(start), "/s");
  }
  bench.Release();
  return {};
}

constexpr Work kFairnessWorks[] = {{"fairness", MeasureFairness, true}};

}  // namespace

std::span<const Work> FairnessWorks() { return kFairnessWorks; }

}  // namespace skiff::bench
