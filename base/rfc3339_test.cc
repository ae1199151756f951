#include "base/rfc3339.h"

#include <gtest/gtest.h>

namespace skiff {
namespace {

std::string InUtc(std::string_view text, int fraction_digits) {
  const std::optional<Instant> instant = ParseRfc3339(text);
  if (!instant) return "refused";
  std::string written;
  AppendRfc3339(written, *instant, fraction_digits);
  return written;
}

TEST(Rfc3339, IsReadAsGoReadsIt) {
  EXPECT_EQ(InUtc("2024-02-29T12:00:00.5+01:30", 3), "2024-02-29T10:30:00.500Z");
  EXPECT_EQ(InUtc("1969-12-31T23:59:59.9999999999Z", 9), "1969-12-31T23:59:59.999999999Z");
  EXPECT_EQ(InUtc("2024-01-01T00:00:00-24:60", 0), "2024-01-02T01:00:00Z");
  EXPECT_EQ(InUtc("0000-01-01T00:00:00-00:00", 0), "0000-01-01T00:00:00Z");
  EXPECT_EQ(InUtc("9999-12-31T23:59:59.1234567Z", 6), "9999-12-31T23:59:59.123456Z");
}

TEST(Rfc3339, RefusesAllElse) {
  for (const char* bad : {"",
                          "infinite-future",
                          "2024-01-01",
                          "2024-01-01T00:00:00",
                          " 2024-01-01T00:00:00Z",
                          "2024-01-01T00:00:00Z\n",
                          "2024-01-01 00:00:00Z",
                          "2024-01-01t00:00:00z",
                          "2024-1-1T00:00:00Z",
                          "12024-01-01T00:00:00Z",
                          "2023-02-29T00:00:00Z",
                          "2024-13-01T00:00:00Z",
                          "2024-01-01T24:00:00Z",
                          "2024-01-01T00:60:00Z",
                          "2016-12-31T23:59:60Z",
                          "2024-01-01T00:00:00.Z",
                          "2024-01-01T00:00:00+01",
                          "2024-01-01T00:00:00+0100",
                          "2024-01-01T00:00:00+25:00",
                          "2024-01-01T00:00:00+00:61",
                          "0000-01-01T00:00:00+00:01",
                          "9999-12-31T23:59:59-00:01"}) {
    EXPECT_EQ(InUtc(bad, 0), "refused") << bad;
  }
}

}  // namespace
}  // namespace skiff
