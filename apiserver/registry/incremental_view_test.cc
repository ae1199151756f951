#include "apiserver/registry/incremental_view.h"

#include <gmock/gmock.h>

#include "base/persistent_map.h"
#include "storage/memory.h"

namespace skiff::apiserver {
namespace {

TEST(IncrementalViewTest, IsShownEachChangeOnceEvenPastTheEndOfTheHistory) {
  const std::unique_ptr<storage::Store> store =
      storage::Store::Open(storage::MemoryBackend(), {.history_bytes = 4096}).value();
  const auto set = [&](const std::string& key, std::optional<std::string> value) {
    const storage::RecordPtr stored = store->Get(key);
    ASSERT_TRUE(store->Write({key, stored ? stored->revision : 0, std::move(value)}).ok());
  };
  using Values = PersistentMap<std::string>;
  size_t shown = 0;
  IncrementalView<Values> view(*store, {"a/"}, [&](Values& values, std::span<const storage::Event> changes) {
    shown += changes.size();
    for (const storage::Event& change : changes)
      change.after ? values.Set(change.key(), change.after->value) : values.Erase(change.key());
  });
  for (size_t i = 0; i < 100; ++i) {
    set(fmt::format("a/{}", i), "1");
    ASSERT_EQ(view.Get()->size(), i + 1);
  }
  EXPECT_EQ(shown, 100U);

  const std::shared_ptr<const Values> earlier = view.Get();
  set("a/0", std::nullopt);
  set("a/1", "2");
  for (int i = 0; i < 100; ++i) set("b", std::string(100, 'x'));
  EXPECT_EQ(view.Get()->Find("a/0"), nullptr);
  EXPECT_EQ(*view.Get()->Find("a/1"), "2");
  EXPECT_EQ(*earlier->Find("a/1"), "1");
  EXPECT_EQ(shown, 102U);
}

}  // namespace
}  // namespace skiff::apiserver
