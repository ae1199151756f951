// The controllers that keep totals of their pods between passes.

#include <gmock/gmock.h>

#include "api/conditions.h"
#include "base/random.h"
#include "controllers/daemonset/controller.h"
#include "controllers/job/controller.h"
#include "controllers/replicaset/controller.h"
#include "controllers/statefulset/controller.h"
#include "controllers/testing/objects.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::controllers {
namespace {

struct TotalsCase {
  const api::Resource* resource;
  std::unique_ptr<Controller> (*make)(const Context&);
  std::string spec;  // "{0}" stands for how many pods it wants.
};

std::vector<TotalsCase> TotalsCases() {
  const api::Resource* stateful = &api::ResourceOf<apps::v1::StatefulSet>();
  const api::Resource* daemon = &api::ResourceOf<apps::v1::DaemonSet>();
  const api::Resource* job = &api::ResourceOf<batch::v1::Job>();
  const std::string waits = "minReadySeconds: 5, ";
  const std::string rolls = waits + "updateStrategy: {{type: RollingUpdate, rollingUpdate: ";
  const std::string job_spec = "parallelism: {0}, completions: 40, podReplacementPolicy: Failed";
  return {{&api::ResourceOf<apps::v1::ReplicaSet>(), MakeReplicaSetController, waits + "replicas: {0}"},
          {stateful, MakeStatefulSetController, rolls + "{{partition: 1}}}}, replicas: {0}"},
          {stateful, MakeStatefulSetController, rolls + "{{}}}}, replicas: {0}, podManagementPolicy: Parallel"},
          {daemon, MakeDaemonSetController, rolls + "{{maxUnavailable: 2}}}}"},
          {daemon, MakeDaemonSetController, rolls + "{{maxSurge: 2}}}}"},
          {job, MakeJobController, job_spec},
          {job, MakeJobController, job_spec + ", completionMode: Indexed"}};
}

bool WritesWhole(const client::Request& request) {
  return request.verb == client::Verb::kCreate || request.verb == client::Verb::kUpdate;
}

const api::Resource& ResourceWrittenBy(const client::Request& request) {
  return *std::ranges::find(api::BuiltinResources(), request.resource, &api::Resource::id);
}

std::unique_ptr<api::Message> ParsedAs(const api::Resource& resource, const std::string& bytes) {
  std::unique_ptr<api::Message> object(resource.type.prototype->New());
  EXPECT_TRUE(object->ParseFromString(bytes));
  return object;
}

// One owner, called web, whose controller is shown each change and has most of its writes carried out.
class TotalsScene {
 public:
  TotalsScene(TotalsCase owner, int size) : owner_(std::move(owner)) { Resize(size, 1); }

  // There are as many nodes as it wants pods.
  void Resize(int size, int version) {
    for (int i = 0; i < std::max(size, size_); ++i)
      Put(FromYaml<core::v1::Node>(fmt::format("metadata: {{name: n{}}}", i)), i < size);
    size_ = size;
    const std::string yaml = fmt::format(
        "{{metadata: {{name: web, namespace: a}}, spec: {{selector: {{matchLabels: {{app: web}}}}, template: "
        "{{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{image: v{}}}]}}}}, {}}}}}",
        version, fmt::format(fmt::runtime(owner_.spec), size));
    Put(*owner_.resource, api::FromYamlText(owner_.resource->type, yaml, nullptr).value(), true);
  }

  template <typename T>
  void Put(const T& object, bool exists = true) {
    Put(api::ResourceOf<T>(), api::Encode(object), exists);
  }

  void Start(core::v1::Pod& pod, bool ready) const {
    pod.mutable_status()->set_phase("Running");
    api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"Ready", ready ? "True" : "False"}, now);
  }

  Plan Pass() { return veteran_->Reconcile({owner_.resource, "a/web"}, now); }

  Plan PassOfNewController() {
    std::unique_ptr<Controller> other = std::exchange(veteran_, owner_.make({cache_, options_, queue_}));
    cache_.Replay();
    Plan plan = Pass();
    veteran_ = std::move(other);
    return plan;
  }

  // Leaves out the patches. A pod that is deleted stays, terminating.
  void CarryOut(const Plan& plan) {
    for (const std::vector<Action>& stage : plan.stages) {
      for (const auto& [request, event] : stage) {
        if (WritesWhole(request)) {
          Put(ResourceWrittenBy(request), request.body, true);
        } else if (request.verb == client::Verb::kDelete && request.resource.name == "pods") {
          auto pod = cache_.Find(KeyFor<core::v1::Pod>("a", request.name))->Decode<core::v1::Pod>();
          *pod.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(now);
          Put(pod);
        }
      }
    }
  }

  std::vector<const Object*> Pods() const { return cache_.List<core::v1::Pod>(); }

  Time now = kNoon;

 private:
  void Put(const api::Resource& resource, const std::string& bytes, bool exists) {
    const std::unique_ptr<api::Message> object = ParsedAs(resource, bytes);
    const std::string version = std::to_string(cache_.revision() + 1);
    meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(*object);
    if (metadata.name().empty()) metadata.set_name(metadata.generate_name() + version);
    if (!metadata.has_creation_timestamp()) *metadata.mutable_creation_timestamp() = api::Timestamp(now);
    metadata.set_uid(resource.id.name + metadata.name());
    metadata.set_resource_version(version);
    // A DaemonSet's pods name their nodes in their affinity.
    if (auto* pod = dynamic_cast<core::v1::Pod*>(object.get()); pod != nullptr && !pod->spec().has_affinity())
      pod->mutable_spec()->set_node_name("n0");
    cache_.Apply({exists ? client::EventType::kModified : client::EventType::kDeleted, cache_.revision() + 1,
                  Share(api::Encode(*object)), resource.stored_as});
  }

  const TotalsCase owner_;
  int size_ = 0;
  Cache cache_{[this](const Delta& delta) { veteran_->Notice(delta); }};
  const ManagerOptions options_;
  WorkQueue queue_;
  std::unique_ptr<Controller> veteran_ = owner_.make({cache_, options_, queue_});
};

std::vector<std::string> WritesInFull(const Plan& plan) {
  std::vector<std::string> writes = Outline(plan);
  for (const std::vector<Action>& stage : plan.stages) {
    for (const auto& [request, event] : stage) {
      writes.push_back(request.reason);
      if (WritesWhole(request)) writes.push_back(api::Encode(*ParsedAs(ResourceWrittenBy(request), request.body)));
    }
  }
  writes.push_back(FormatTime(plan.again_at.value_or(kNoon)));
  return writes;
}

// No pod fails, since a back-off is a memory of its own.
void ChangeSomePod(TotalsScene& scene, Random& random) {
  const std::vector<const Object*> pods = scene.Pods();
  if (pods.empty()) return;
  auto pod = pods[random.Below(pods.size())]->Decode<core::v1::Pod>();
  const uint64_t choice = random.Below(12);
  if (choice == 0 || pod.metadata().has_deletion_timestamp()) return scene.Put(pod, false);
  if (pod.metadata().labels().at("app") != "web") {
    (*pod.mutable_metadata()->mutable_labels())["app"] = "web";
  } else if (choice == 1 || pod.status().phase() == "Succeeded") {
    if (pod.status().phase() == "Succeeded") pod.mutable_metadata()->clear_finalizers();
    pod.mutable_status()->set_phase("Succeeded");
  } else if (choice == 2) {
    (*pod.mutable_metadata()->mutable_labels())["app"] = "other";
  } else {
    scene.Start(pod, choice > 3);
  }
  scene.Put(pod);
}

void ExpectPlansOfANewController(const TotalsCase& owner, int least_size) {
  Random random(1);
  TotalsScene scene(owner, least_size + 4);
  for (int step = 0; step < 400; ++step) {
    if (random.Below(30) == 0) scene.Resize(least_size + static_cast<int>(random.Below(7)), step / 100);
    for (uint64_t changes = random.Below(4); changes > 0; --changes) ChangeSomePod(scene, random);
    scene.now += std::chrono::seconds(random.Below(4));
    const Plan plan = scene.Pass();
    ASSERT_EQ(WritesInFull(plan), WritesInFull(scene.PassOfNewController())) << owner.spec << " at step " << step;
    if (random.Below(5) > 0) scene.CarryOut(plan);
  }
}

TEST(RunningTotalsTest, AControllerThatFollowedEachChangePlansAsANewOneDoes) {
  for (const TotalsCase& owner : TotalsCases()) {
    ExpectPlansOfANewController(owner, 0);
    ExpectPlansOfANewController(owner, 28);  // About where a ReplicaSet begins to keep totals.
  }
}

TEST(RunningTotalsTest, APassReadsOnlyThePodsThatChanged) {
  constexpr int kPods = 33;  // A ReplicaSet of fewer keeps no totals.
  for (const TotalsCase& owner : TotalsCases()) {
    TotalsScene scene(owner, kPods);
    for (int round = 0; round < 2 * kPods + 4; ++round, scene.now += std::chrono::seconds(10)) {
      for (const Object* object : scene.Pods()) {
        auto pod = object->Decode<core::v1::Pod>();
        scene.Start(pod, true);
        scene.Put(pod);
      }
      scene.CarryOut(scene.Pass());
    }
    ASSERT_THAT(scene.Pods(), ::testing::SizeIs(kPods)) << owner.spec;
    auto changed = scene.Pods().back()->Decode<core::v1::Pod>();
    scene.Start(changed, false);
    scene.Put(changed);
    scene.Pass();  // The clock has moved, and with it the pods' ages.
    scene.Start(changed, true);
    scene.Put(changed);
    const std::vector<std::string> expected = WritesInFull(scene.PassOfNewController());

    // Unannounced, so that only a pass that reads this pod can tell.
    const_cast<Object*>(scene.Pods().front())->pod.ready = false;
    EXPECT_EQ(WritesInFull(scene.Pass()), expected) << owner.spec;
    EXPECT_NE(WritesInFull(scene.PassOfNewController()), expected) << owner.spec;
  }
}

}  // namespace
}  // namespace skiff::controllers
