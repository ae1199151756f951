#include "base/result.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>

#include "base/fiber.h"

namespace skiff {
namespace {

using ::testing::ThrowsMessage;

Result<int> Missing() { return Fail(Reason::kNotFound, "no such pod"); }

TEST(Result, AskingForTheHalfThatIsNotThereThrowsTheReason) {
  EXPECT_THAT([] { Missing().value(); }, ThrowsMessage<std::logic_error>("no such pod"));
  EXPECT_THAT([] { *Missing(); }, ThrowsMessage<std::logic_error>("no such pod"));
  EXPECT_THAT([] { Result<>(Missing().error()).value(); }, ThrowsMessage<std::logic_error>("no such pod"));
  EXPECT_THAT([] { Result<int>(1).error(); }, ThrowsMessage<std::logic_error>("asked a success for its error"));
}

TEST(ResultDeathTest, OnAFiberItEndsTheProcessWithTheReason) {
  EXPECT_DEATH(Loop().Spawn([] { Missing().value(); }), "no such pod");
}

}  // namespace
}  // namespace skiff
