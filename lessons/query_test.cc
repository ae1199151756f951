#include "lessons/query.h"

#include <gtest/gtest.h>

#include "api/text/yaml.h"

namespace skiff::lessons {
namespace {

bool YamlFits(std::string_view value, std::string_view pattern) {
  const api::Json parsed = api::ParseYaml(value).value();
  return Fits(&parsed, api::ParseYaml(pattern).value());
}

TEST(Fits, AMapNeedsOnlyTheFieldsThatItNames) {
  EXPECT_TRUE(YamlFits("{spec: {replicas: 3, paused: true}}", "{spec: {replicas: 3}}"));
  EXPECT_FALSE(YamlFits("{spec: {replicas: 3}}", "{spec: {replicas: 4}}"));
  EXPECT_FALSE(YamlFits("{spec: 3}", "{spec: {}}"));
}

TEST(Fits, AListNeedsAnItemForEachOfItsOwnInAnyOrder) {
  EXPECT_TRUE(YamlFits("[{name: foo}, {name: bar}]", "[{name: bar}, {name: foo}]"));
  EXPECT_FALSE(YamlFits("[{name: foo}]", "[{name: bar}, {name: foo}]"));
  EXPECT_FALSE(YamlFits("{}", "{containers: [{}]}"));
}

TEST(Fits, WhatIsAbsentIsNullZeroAndFalse) {
  EXPECT_TRUE(YamlFits("{}", "{status: {ready: 0, paused: false, gone: null, few: '< 1'}}"));
  EXPECT_FALSE(YamlFits("{}", "{status: {ready: 1}}"));
  EXPECT_FALSE(YamlFits("{}", "{name: '~'}"));
  EXPECT_FALSE(YamlFits("{rollbackTo: {}}", "{rollbackTo: null}"));
}

TEST(Fits, ComparesNumbers) {
  for (const char* pattern : {"'>= 3'", "'<= 3'", "'> 2'", "'< 4'"}) EXPECT_TRUE(YamlFits("3", pattern)) << pattern;
  for (const char* pattern : {"'>= 4'", "'<= 2'", "'> 3'", "'< 3'"}) EXPECT_FALSE(YamlFits("3", pattern)) << pattern;
  EXPECT_FALSE(YamlFits("three", "'< 4'"));
}

TEST(Fits, ATildeLooksInsideText) {
  EXPECT_TRUE(YamlFits("ImagePullBackOff", "'~Pull'"));
  EXPECT_FALSE(YamlFits("ImagePullBackOff", "Pull"));
  EXPECT_FALSE(YamlFits("12", "'~1'"));
}

}  // namespace
}  // namespace skiff::lessons
