#include "base/random.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace skiff {
namespace {

TEST(RandomTest, AUidSpellsTwoNumbersAsAVersion4Uuid) {
  Random uids(7);
  Random numbers(7);
  for (int i = 0; i < 1000; ++i) {
    const uint64_t high = numbers.Next();
    const uint64_t low = numbers.Next();
    ASSERT_EQ(uids.Uid(), fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff,
                                      high & 0xfff, 0x8000 | low >> 50, low & 0xffffffffffff));
  }
}

}  // namespace
}  // namespace skiff
