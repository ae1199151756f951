#include "controllers/known_controllers.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace skiff::controllers {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST(SelectControllersTest, TakesNamesAStarAndExceptions) {
  EXPECT_THAT(SelectControllers("*").value(),
              SizeIs(std::ranges::count(KnownControllers(), false, &ControllerDescriptor::housekeeping)));
  EXPECT_THAT(SelectControllers("node, deployment").value(), ElementsAre("deployment", "node"));
  EXPECT_THAT(SelectControllers("-autoscaler,*").value(), ::testing::Not(::testing::Contains("autoscaler")));
  EXPECT_THAT(SelectControllers("").value(), IsEmpty());
  EXPECT_THAT(SelectControllers("*,-nobody").error().message, HasSubstr("garbage-collector"));
}

}  // namespace
}  // namespace skiff::controllers
