#include "base/text.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace skiff {
namespace {

TEST(Base64, MatchesTheRfcsExamplesAndRefusesBadPadding) {
  EXPECT_EQ(EncodeBase64("foob"), "Zm9vYg==");
  EXPECT_EQ(EncodeBase64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(DecodeBase64("Zm9v\r\nYmFy"), "foobar");
  for (const char* bad : {"Zm9vYg", "Zm9vY===", "Zg==Zg==", "Zm 9v"}) EXPECT_EQ(DecodeBase64(bad), std::nullopt) << bad;
}

TEST(Base64, ReturnsWhateverItWasGiven) {
  Random random(1);
  for (int length = 0; length < 200; ++length) {
    std::string bytes(length, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.Next());
    EXPECT_EQ(DecodeBase64(EncodeBase64(bytes)), bytes);
  }
}

TEST(Printable, EscapesWhatCouldDriveATerminalAndKeepsTheRest) {
  EXPECT_EQ(Printable("naïve\n\x1b[2J\u009b"), "naïve\\n\\x1b[2J\\u009b");
}

TEST(WellFormed, ReplacesOverlongSurrogateAndCutShortSequences) {
  EXPECT_EQ(WellFormed("é😀"), "é😀");
  EXPECT_EQ(WellFormed("\xc0\xaf"), "\uFFFD\uFFFD");
  EXPECT_EQ(WellFormed("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(WellFormed("a\xc3"), "a\uFFFD");
}

}  // namespace
}  // namespace skiff
