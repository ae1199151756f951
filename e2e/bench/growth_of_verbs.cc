// Each verb, on a collection of N objects.

#include "e2e/bench/growth.h"
#include "e2e/bench/growth_manifests.h"
#include "e2e/bench/manifests.h"
#include "net/http/url.h"

namespace skiff::bench {
namespace {

// Each has a label and a type of its own, and a label that all share.
std::string NumberedSecret(std::string_view value = "1") {
  return Named("s#", R"(,"labels":{"app":"shop","part":"p#","own#":"a"})",
               fmt::format(R"(,"apiVersion":"v1","kind":"Secret","type":"t#","stringData":{{"a":"{}"}})", value));
}

void FillAndStart(Trial& trial) {
  trial.Each({Post(Core("secrets"), NumberedSecret())});
  trial.Start();
}

GrowthWork OnEachSecret(std::string_view name, const net::HttpRequest& request) {
  return {name, 300, [request](Trial& trial) {
            FillAndStart(trial);
            trial.Each({request});
          }};
}

void PageThrough(Trial& trial, const std::string& selector, bool writing) {
  FillAndStart(trial);
  size_t items = 0;
  std::string token;
  do {
    const api::Json page = trial.Fetch(
        Get(net::Target(Core("secrets"), {{"labelSelector", selector}, {"limit", "1"}, {"continue", token}})));
    items += api::ArrayAt(page, "items").size();
    token = api::TextAt(page, "metadata.continue");
    if (writing) trial.Send(Delete(Core("secrets/s#")), trial.n - items);
  } while (!token.empty());
  trial.Expect(items == trial.n, "every object on some page");
}

// Each of N watchers is sent its own object's creation, change and deletion.
GrowthWork WatchersOf(std::string_view name, std::string_view query) {
  return {name, 80, [query](Trial& trial) {
            std::vector<std::unique_ptr<net::HttpReply>> watches;
            trial.Start();
            for (size_t i = 0; i < trial.n; ++i)
              watches.push_back(trial.Watch(Core("secrets?watch=true&").append(query), i));
            for (const net::HttpRequest& write :
                 {Post(Core("secrets"), NumberedSecret()), Put(Core("secrets/s#"), NumberedSecret("2")),
                  Delete(Core("secrets/s#"))}) {
              trial.Each({write});
              for (const auto& watch : watches) trial.AwaitEvent(watch.get());
            }
          }};
}

void MeasureCreates(Trial& trial) {
  trial.Start();
  trial.Each({Post(Core("secrets"), NumberedSecret())});
}

void MeasureLists(Trial& trial) {
  FillAndStart(trial);
  trial.Repeat(20, {Get(Core("secrets"))});
}

void MeasureDeleteCollection(Trial& trial) {
  FillAndStart(trial);
  trial.Send(Delete(Core("secrets")));
  trial.ExpectItems(Core("secrets"), 0);
}

void MeasureOneWatcher(Trial& trial) {
  FillAndStart(trial);
  const auto watch = trial.Watch(Core("secrets?watch=true"));
  for (size_t i = 0; i < trial.n; ++i) trial.AwaitEvent(watch.get());
  for (size_t i = 0; i < trial.n; ++i) {
    trial.Send(Delete(Core("secrets/s#")), i);
    trial.AwaitEvent(watch.get());
  }
}

void MeasureScaling(Trial& trial) {
  trial.Each({Post(Grouped("apps/v1", "deployments"), DeploymentManifest("d#", 0))});
  trial.Start();
  trial.Each({Patch(Grouped("apps/v1", "deployments/d#/scale"), R"({"spec":{"replicas":1}})"), Settling()});
}

void MeasureRollbacks(Trial& trial) {
  const std::string path = Grouped("apps/v1", "deployments");
  trial.Each({Post(path, DeploymentManifest("d#", 0))});
  trial.Settle();
  trial.Each({Patch(path + "/d#", R"({"spec":{"template":{"metadata":{"labels":{"version":"2"}}}}})")});
  trial.Start();
  trial.Each({Post(path + "/d#/rollback", R"({"name":"d#"})"), Settling()});
}

void MeasureServices(Trial& trial) {
  trial.Start();
  trial.Each({Post(Core("services"), Named("s#", "", R"(,"spec":{"type":"NodePort","ports":[{"port":80}]})"))});
}

void MeasureEvictions(Trial& trial) {
  trial.Each({Post(Core("pods"),
                   Named("p#", R"(,"labels":{"app":"a"})", R"(,"spec":{"containers":[{"name":"a","image":"a"}]})"))});
  trial.Send(Post(Grouped("policy/v1", "poddisruptionbudgets"),
                  Named("b", "", R"(,"spec":{"minAvailable":0,"selector":{"matchLabels":{"app":"a"}}})")));
  trial.Start();
  trial.Each(
      {Post(Core("pods/p#/eviction"), Named("p#", "", R"(,"apiVersion":"policy/v1","kind":"Eviction")")), Settling()});
  trial.ExpectItems(Core("pods"), 0);
}

}  // namespace

std::vector<GrowthWork> VerbGrowthWorks() {
  const std::string one = Core("secrets/s#");
  return {
      {"create", 300, MeasureCreates},
      OnEachSecret("get", Get(one)),
      OnEachSecret("update", Put(one, NumberedSecret("2"))),
      OnEachSecret("patch", Patch(one, NumberedSecret("2"), "strategic-merge")),
      OnEachSecret("apply", Patch(one, NumberedSecret("2"), "apply")),
      OnEachSecret("delete", Delete(one)),
      {"delete-collection", 300, MeasureDeleteCollection},
      {"list", 300, MeasureLists},
      OnEachSecret("list-first", Get(Core("secrets?limit=1"))),
      OnEachSecret("list-by-label", Get(Core("secrets?labelSelector=app%3Dshop,part%3Dp#"))),
      OnEachSecret("list-by-field", Get(Core("secrets?fieldSelector=type%3Dt#"))),
      {"pages", 300, [](Trial& trial) { PageThrough(trial, "", false); }},
      {"pages-by-label", 300, [](Trial& trial) { PageThrough(trial, "app!=other", false); }},
      {"pages-under-writes", 300, [](Trial& trial) { PageThrough(trial, "app", true); }},
      {"watch", 300, MeasureOneWatcher},
      WatchersOf("watchers-by-label", "labelSelector=app%3Dshop,part%3Dp#"),
      WatchersOf("watchers-by-label-key", "labelSelector=own#"),
      WatchersOf("watchers-by-field", "fieldSelector=type%3Dt#"),
      {"scale", 50, MeasureScaling},
      {"rollback", 50, MeasureRollbacks},
      {"services", 150, MeasureServices},
      {"evictions", 150, MeasureEvictions},
  };
}

}  // namespace skiff::bench
