#include "api/quota/ledger.h"

namespace skiff::api {

bool QuotaLedger::Record(const std::string& key, QuotaCharge charge) {
  auto held = charges_.extract(key);
  const QuotaCharge before = held ? std::move(held.mapped()) : QuotaCharge();
  const bool differs = before.usage != charge.usage || before.lapses_at != charge.lapses_at;
  total_ -= before.usage;
  total_ += charge.usage;
  if (before.lapses_at) lapses_.erase({*before.lapses_at, key});
  if (charge.lapses_at) lapses_.emplace(*charge.lapses_at, key);
  if (!charge.usage.empty()) charges_.emplace(key, std::move(charge));
  return differs;
}

ResourceList QuotaLedger::Used(Time now) const {
  ResourceList used = total_;
  for (const auto& [time, key] : lapses_) {
    if (time > now) break;
    for (const auto& [name, amount] : charges_.at(key).usage) {
      if (!name.starts_with("count/")) used[name] -= amount;
    }
  }
  return used;
}

std::optional<Time> QuotaLedger::NextLapse(Time now) const {
  for (const auto& [time, key] : lapses_) {
    if (time > now) return time;
  }
  return std::nullopt;
}

}  // namespace skiff::api
