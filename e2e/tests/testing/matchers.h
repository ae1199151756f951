#pragma once

#include <gmock/gmock.h>

#include <chrono>

// The matchers and literals that most tests of a cluster use.
namespace skiff::e2e {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::SizeIs;

}  // namespace skiff::e2e
