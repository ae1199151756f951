#include "api/quantity.h"

#include <gtest/gtest.h>

#include <limits>

#include "base/random.h"

namespace skiff::api {
namespace {

TEST(QuantityText, IsCanonical) {
  const std::pair<std::string_view, std::string_view> forms[] = {{"0.5", "500m"},
                                                                 {"1000m", "1"},
                                                                 {"1.5Gi", "1536Mi"},
                                                                 {"1024Mi", "1Gi"},
                                                                 {"1000", "1k"},
                                                                 {"1024", "1024"},
                                                                 {"1e3", "1e3"},
                                                                 {"1E4", "10e3"},
                                                                 {"12e-1", "1200e-3"},
                                                                 {"1E", "1E"},
                                                                 {"0Gi", "0"},
                                                                 {"-0", "0"},
                                                                 {"+2", "2"},
                                                                 {"-1.5", "-1500m"},
                                                                 {"0.5Ki", "512"},
                                                                 {"1.0001Ki", "1024102400u"},
                                                                 {".1", "100m"},
                                                                 {"5.", "5"},
                                                                 {"0.0000000001", "1n"},
                                                                 {"1e-2000000000", "1e-9"},
                                                                 {"16Ei", "9223372036854775807"}};
  for (const auto& [text, canonical] : forms) EXPECT_EQ(CanonicalQuantity(text).value_or("refused"), canonical) << text;
}

TEST(QuantityText, IsRefusedUnlessANumberAndASuffix) {
  for (const char* text :
       {"", "1GB", "1K", "1 ", " 1", "1e", "1e1.5", "1.2.3", "--1", "1mi", "1e+-1", "1e99999999999"}) {
    EXPECT_TRUE(CanonicalQuantity(text).Is(Reason::kBadRequest)) << text;
  }
}

TEST(QuantityValue, RoundsUpAndSaturates) {
  EXPECT_EQ(*MilliValue("1.0001"), 1001);
  EXPECT_EQ(*MilliValue(""), 0);
  EXPECT_EQ(*WholeValue("1m"), 1);
  EXPECT_EQ(*WholeValue("-2Ki"), -2048);
  EXPECT_EQ(*MilliValue("1e2000000000"), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(RoundedToMilli("100u"), "1m");
}

TEST(QuantityValue, SurvivesTextAndKeepsItsOrder) {
  Random random(7);
  const auto any = [&] { return static_cast<int64_t>(random.Below(4000) - 2000) * (int64_t{1} << random.Below(40)); };
  for (int round = 0; round < 2000; ++round) {
    const int64_t thousandths = any();
    const int64_t units = any() / 1024;
    const std::string decimal = MilliQuantity(thousandths);
    const std::string binary = BinaryQuantity(units);
    ASSERT_EQ(*MilliValue(decimal), thousandths);
    ASSERT_EQ(*WholeValue(binary), units);
    ASSERT_EQ(*CanonicalQuantity(decimal), decimal);
    ASSERT_TRUE(CompareQuantities(decimal, binary) == (thousandths <=> units * 1000)) << decimal << " " << binary;
  }
}

TEST(Quantity, ABinaryAmountThatTakesNoBinarySuffixIsSpeltAsDecimal) {
  EXPECT_EQ(CanonicalQuantity("1062.5Ki").value(), "1088k");
  EXPECT_EQ(CanonicalQuantity("1.5Ki").value(), "1536");
  EXPECT_EQ(CanonicalQuantity("125Ki").value(), "125Ki");
}

}  // namespace
}  // namespace skiff::api
