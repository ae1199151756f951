#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/selector/selector_map.h"
#include "controllers/autoscaler/behavior.h"
#include "controllers/autoscaler/replica_calculator.h"
#include "controllers/runner/cache.h"

// Simulated usage changes only when some object does. So an autoscaler that has come to rest need not look again until
// one has, and advancing the clock over it costs nothing.
namespace skiff::controllers {

// Whether time alone can no longer change what a pass over these decides.
bool IsAtRest(const ScalingHistory& history, const PodSample& sample, Time now);

class IdleAutoscalers {
 public:
  struct Idle {
    Key key;
    Time since;  // Its last pass.
  };

  // `selectors` are those of the autoscalers' targets, and must outlive this.
  explicit IdleAutoscalers(const api::SelectorMap<std::string>& selectors) : selectors_(selectors) {}

  void Add(Idle autoscaler);
  // Takes out those that the change may concern.
  std::vector<Idle> Notice(const Delta& delta);
  // Takes out those of one namespace, or of all.
  std::vector<Idle> Wake(std::string_view namespace_name);
  // Rises with each change that may concern any autoscaler.
  uint64_t changes() const { return changes_; }

 private:
  void NoticeService(const Delta& delta);
  bool MayMatter(const Object* object) const;

  const api::SelectorMap<std::string>& selectors_;
  api::SelectorMap<bool> loaded_services_;  // Their pods share a load, so one's coming changes the others' usage.
  std::map<std::string, Idle, std::less<>> idle_;  // By path.
  uint64_t changes_ = 0;
};

}  // namespace skiff::controllers
