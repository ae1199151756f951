#include "api/patch/json_draft.h"

#include "base/text.h"

namespace skiff::api {

JsonDraft* JsonDraft::Find(const std::string& key) {
  if (is_object()) {
    Json* member = value_.get_object().if_contains(key);
    if (member == nullptr) return nullptr;
    Ptr& draft = members_[key];
    if (!draft) draft = Open(*member);
    return draft.get();
  }
  const std::optional<Position> position = PositionOf(key);
  if (!position) return nullptr;
  Ptr& draft = elements_[*position->slot];
  if (!draft) draft = Open(value_.get_array()[*position->slot]);
  return draft.get();
}

JsonDraft::Ptr JsonDraft::Take(const std::string& key) {
  if (Find(key) == nullptr) return nullptr;
  if (is_object()) {
    value_.get_object().erase(key);
    return std::move(members_.extract(key).mapped());
  }
  const auto [block, slot] = *PositionOf(key);
  Ptr taken = std::move(elements_.extract(*slot).mapped());
  block->erase(slot);
  --length_;
  return taken;
}

bool JsonDraft::Add(const std::string& key, Ptr part) {
  if (is_object()) {
    value_.get_object()[key] = nullptr;
    members_[key] = std::move(part);
    return true;
  }
  const std::optional<Position> position = PositionOf(key == "-" ? "-1" : key, 1);
  if (!position) return false;
  const auto slot = static_cast<uint32_t>(value_.get_array().size());
  value_.get_array().emplace_back(nullptr);
  elements_[slot] = std::move(part);
  position->block->insert(position->slot, slot);
  ++length_;
  return true;
}

Json& JsonDraft::Flatten() {
  for (const auto& [key, draft] : std::exchange(members_, {})) value_.get_object()[key] = std::move(draft->Flatten());
  if (order_.empty()) return value_;
  JsonArray& slots = value_.get_array();
  for (const auto& [slot, draft] : std::exchange(elements_, {})) slots[slot] = std::move(draft->Flatten());
  JsonArray ordered(slots.storage());
  ordered.reserve(length_);
  for (const Block& block : std::exchange(order_, {})) {
    for (const uint32_t slot : block) ordered.push_back(std::move(slots[slot]));
  }
  slots = std::move(ordered);
  return value_;
}

std::optional<JsonDraft::Position> JsonDraft::PositionOf(std::string_view key, size_t spare) {
  constexpr size_t kSlotsPerBlock = 1024;
  if (order_.empty()) {
    length_ = value_.get_array().size();
    order_.resize(length_ / kSlotsPerBlock + 1);
    for (uint32_t slot = 0; slot < length_; ++slot) order_[slot / kSlotsPerBlock].push_back(slot);
  }
  std::optional<int64_t> index = ParseInteger(key);
  if (index && *index < 0) *index += static_cast<int64_t>(length_ + spare);
  if (!index || *index < 0) return std::nullopt;
  for (Block& block : order_) {
    if (static_cast<size_t>(*index) < block.size() + spare) return Position{&block, block.begin() + *index};
    *index -= std::ssize(block);
  }
  return std::nullopt;
}

JsonDraft::Ptr JsonDraft::Open(Json& part) const {
  const int depth_bound = part.is_structured() ? depth_bound_ - 1 : 0;
  return std::make_unique<JsonDraft>(std::move(part), depth_bound);
}

}  // namespace skiff::api
