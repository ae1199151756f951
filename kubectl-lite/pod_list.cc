#include "kubectl-lite/pod_list.h"

#include "api/codec.h"
#include "api/selector/selector.h"

namespace skiff::lite {

Result<std::vector<core::v1::Pod>> ListPods(Session& session, std::string namespace_name, client::ListOptions options) {
  client::Request request{client::Verb::kList, api::ResourceOf<core::v1::Pod>().id, std::move(namespace_name)};
  request.list = std::move(options);
  const client::Response list = SKIFF_TRY(session.Do(std::move(request)));
  std::vector<core::v1::Pod> pods;
  for (const Bytes& item : list.items) api::Decode(*item, pods.emplace_back());
  return pods;
}

Result<std::string> PodSelectorOf(const Object& owner) {
  const api::Json json = owner.ToJson();
  const api::Json* found = api::Find(json, "spec.selector");
  if (found == nullptr || !found->is_object()) return Misuse("{} selects no pods", owner.Name());
  const bool plain = owner.resource->id.group.empty();
  const api::Json selector = plain ? api::JsonObject{{"matchLabels", *found}} : *found;
  const std::string bytes =
      SKIFF_TRY(api::FromJson({.prototype = &meta::v1::LabelSelector::default_instance()}, selector));
  return SKIFF_TRY(api::LabelSelector::From(api::Decode<meta::v1::LabelSelector>(bytes))).Text();
}

Result<std::vector<core::v1::Pod>> PodsControlledBy(Session& session, const Object& owner) {
  client::ListOptions selected;
  selected.label_selector = SKIFF_TRY(PodSelectorOf(owner));
  std::vector<core::v1::Pod> pods = SKIFF_TRY(ListPods(session, owner.AsTarget().namespace_name, std::move(selected)));
  std::erase_if(pods, [&](const core::v1::Pod& pod) {
    const meta::v1::OwnerReference* controller = api::ControllerOf(pod.metadata());
    return controller == nullptr || controller->uid() != owner.meta().uid();
  });
  return pods;
}

}  // namespace skiff::lite
