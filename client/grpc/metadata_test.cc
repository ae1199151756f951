#include "client/grpc/metadata.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace skiff::rpc {
namespace {

TEST(MetadataTest, AnyBytesSurviveEscaping) {
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (uint64_t size = random.Below(12); size > 0; --size)
      text += random.Below(2) == 0 ? '%' : static_cast<char>(random.Next());
    const std::string value = EscapeValue(text);
    ASSERT_TRUE(std::all_of(value.begin(), value.end(), [](char c) { return c >= ' ' && c <= '~'; }));
    ASSERT_EQ(UnescapeValue(value), text);
  }
  EXPECT_EQ(UnescapeValue("100% %zz %4"), "100% %zz %4");
}

TEST(MetadataTest, AnIdentitySurvives) {
  const client::Identity sent{"zoë", {"a", "b,c"}, "7", {{"scope=s", "x=y"}}};
  Metadata metadata;
  AddImpersonation(sent, metadata);
  const client::Identity received = ImpersonationIn(metadata);
  EXPECT_EQ(std::tie(received.name, received.groups, received.uid, received.extra),
            std::tie(sent.name, sent.groups, sent.uid, sent.extra));
}

TEST(MetadataTest, EveryReasonSurvivesWithItsDetails) {
  for (int number = 0; number < static_cast<int>(Reason::kUnknown); ++number) {
    const Error sent{static_cast<Reason>(number),
                     "no",
                     {"apps", "Deployment", "web", {{"FieldValueInvalid", "bad", "spec.replicas"}}}};
    const Status status = ToStatus(sent, kShortTrailerBytes);
    const Error received = ErrorInDetails(status.details).value();
    EXPECT_NE(status.code, 0);
    EXPECT_EQ(received.reason, sent.reason);
    EXPECT_EQ(received.details.causes.at(0).field, "spec.replicas");
  }
  EXPECT_FALSE(ErrorInDetails("something else"));
}

TEST(MetadataTest, AHugeErrorStillFitsTheTrailers) {
  Error huge{Reason::kInvalid, std::string(100'000, '\xff'), {.name = std::string(5000, 'n')}};
  huge.details.causes.assign(1000, {"FieldValueInvalid", std::string(90, 'm'), "spec.field"});
  const Status status = ToStatus(huge, kShortTrailerBytes);
  EXPECT_LE(EscapeValue(status.message).size() + status.details.size() * 4 / 3, kShortTrailerBytes * 3 / 4);
  EXPECT_FALSE(ErrorInDetails(status.details).value().details.causes.empty());
}

}  // namespace
}  // namespace skiff::rpc
