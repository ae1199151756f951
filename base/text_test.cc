#include "base/text.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace skiff {
namespace {

TEST(Base64, MatchesTheRfcsExamplesAndRefusesBadPadding) {
  EXPECT_EQ(EncodeBase64("foob"), "Zm9vYg==");
  EXPECT_EQ(EncodeBase64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(DecodeBase64("Zm9v\r\nYmFy"), "foobar");
  EXPECT_EQ(DecodeBase64("Zg=\n=\n"), "f");
  EXPECT_EQ(DecodeBase64("Zh=="), "f");
  EXPECT_EQ(DecodeBase64(""), "");
  for (const char* bad :
       {"Zm9vYg", "Zg=", "Zm9vY===", "====", "Zg==Zg==", "Z=g=", "Zm 9v", "Zm9v    ", "Zg..", "-_-_"}) {
    EXPECT_EQ(DecodeBase64(bad), std::nullopt) << bad;
  }
}

TEST(Base64, HasAnAlphabetForUrls) {
  EXPECT_EQ(EncodeBase64Url("\xfb\xff"), "-_8");
  EXPECT_EQ(DecodeBase64Url("-_8"), "\xfb\xff");
  EXPECT_EQ(DecodeBase64Url("-_8!"), std::nullopt);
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

TEST(Utf8, HoldsEveryCodePointAndNothingElse) {
  std::string text;
  for (const char32_t good : {0x0, 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff}) {
    EXPECT_TRUE(AppendUtf8(text, good));
  }
  for (const char32_t bad : {0xd800, 0xdfff, 0x110000}) EXPECT_FALSE(AppendUtf8(text, bad));
  EXPECT_TRUE(IsUtf8(text));
  EXPECT_EQ(CountCodePoints(text), 10u);
  EXPECT_EQ(OffsetOfCodePoint(text, 4), 6u);
  EXPECT_EQ(OffsetOfCodePoint(text, 11), text.size());
  for (const char* bad :
       {"\x80", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf0\x9f\x98", "\xff"}) {
    for (size_t ascii = 0; ascii < 20; ++ascii) EXPECT_FALSE(IsUtf8(std::string(ascii, 'a') + bad + "and more")) << bad;
    EXPECT_FALSE(IsUtf8(text + bad)) << bad;
  }
}

TEST(WellFormed, ReplacesOverlongSurrogateAndCutShortSequences) {
  EXPECT_EQ(WellFormed("é😀"), "é😀");
  EXPECT_EQ(WellFormed("\xc0\xaf"), "\uFFFD\uFFFD");
  EXPECT_EQ(WellFormed("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(WellFormed("a\xc3"), "a\uFFFD");
}

}  // namespace
}  // namespace skiff
