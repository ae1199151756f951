#include "api/ip_address.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace skiff::api {
namespace {

TEST(IpAddresses, AreReadAsKubernetesReadsThem) {
  const auto canonical = [](std::string_view text) {
    const std::optional<IpAddress> address = IpAddress::Parse(text);
    return address ? address->Text() : "refused";
  };
  EXPECT_EQ(canonical("010.0.0.001"), "10.0.0.1");
  EXPECT_EQ(canonical("::ffff:10.0.0.1"), "10.0.0.1");
  EXPECT_EQ(canonical("FD00:0:0::01"), "fd00::1");
  for (const char* text : {"", "1.2.3", "1.2.3.4.", "1.2.3.256", "1..3.4", "+1.2.3.4", " 1.2.3.4", "fe80::1%eth0"})
    EXPECT_EQ(canonical(text), "refused") << text;
  for (const char* text : {"10.0.0.0", "10.0.0.0/33", "10.0.0.0/-1", "fd00::/129", "a/8"})
    EXPECT_FALSE(IpRange::Parse(text)) << text;
  EXPECT_FALSE(IpRange::Parse("0.0.0.0/0").value_or(IpRange()).Contains({.ipv6 = true}));
}

TEST(IpAddresses, ARangeHoldsJustWhatSharesItsPrefix) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    IpRange range{{.ipv6 = round % 2 == 0}};
    const auto bits = static_cast<size_t>(range.address.bits());
    for (size_t i = 0; i < bits / 8; ++i) range.address.bytes[i] = static_cast<uint8_t>(random.Below(256));
    range.prefix = static_cast<int>(random.Below(bits + 1));
    EXPECT_EQ(IpRange::Parse(range.Text()).value_or(IpRange()).Text(), range.Text());
    IpAddress other = range.address;
    const size_t flipped = random.Below(bits);
    other.bytes[flipped / 8] ^= static_cast<uint8_t>(0x80 >> flipped % 8);
    EXPECT_EQ(range.Contains(other), static_cast<int>(flipped) >= range.prefix) << range.Text() << ' ' << other.Text();
  }
}

}  // namespace
}  // namespace skiff::api
