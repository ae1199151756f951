#include "containers/pod/keyring.h"

#include <gtest/gtest.h>

#include <string>

#include "base/random.h"
#include "base/text.h"

namespace skiff::containers {
namespace {

core::v1::Secret PullSecret(std::string auths) {
  core::v1::Secret secret;
  secret.mutable_metadata()->set_name("pull");
  secret.set_type("kubernetes.io/dockerconfigjson");
  (*secret.mutable_data())[".dockerconfigjson"] = R"({"auths": {)" + std::move(auths) + "}}";
  return secret;
}

TEST(Keyring, MatchesRegistriesAsTheKubeletDoes) {
  Keyring keyring;
  for (const char* key : {"https://index.docker.io/v1/", "docker.io/team", "registry.example",
                          "http://registry.example/v2/a", "registry.example:5000", "*.corp.example", "localhost"}) {
    keyring.Add(PullSecret(fmt::format(R"("{0}": {{"username": "{0}"}})", key))).value();
  }
  const auto users = [&](std::string_view image) {
    std::string names;
    for (const RegistryLogin& login : keyring.LoginsFor(image)) names += login.username + " ";
    return std::string(Trim(names));
  };
  EXPECT_EQ(users("nginx:1.2"), "https://index.docker.io/v1/");
  EXPECT_EQ(users("team/app@sha256:00"), "docker.io/team");
  EXPECT_EQ(users("registry.example/a/app:1"), "http://registry.example/v2/a registry.example");
  EXPECT_EQ(users("registry.example:5000/a/app"), "registry.example:5000");
  EXPECT_EQ(users("eu.corp.example/app"), "*.corp.example");
  EXPECT_EQ(users("localhost/app"), "localhost");
  for (const char* image : {"a.eu.corp.example/app", "corp.example/app", "registry.example.org/app", "localhost:1/app"})
    EXPECT_EQ(users(image), "") << image;
}

TEST(Keyring, ReadsAnyAuthWithOrWithoutPaddingAndQuotesNoBadOne) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const std::string password = random.Suffix(static_cast<int>(random.Below(9))) + ":?";
    std::string auth = EncodeBase64("ada:" + password);
    if (random.Below(2) == 0) std::erase(auth, '=');
    Keyring keyring;
    keyring.Add(PullSecret(fmt::format(R"("a.example": {{"auth": "{}", "password": "overridden"}})", auth))).value();
    EXPECT_EQ(keyring.LoginsFor("a.example/app").at(0).password, password) << seed;
  }
  EXPECT_EQ(Keyring().Add(PullSecret(R"("a.example": {"auth": "hunter2"})")).error().message,
            "the secret pull has an auth that is not USERNAME:PASSWORD in base64");
}

}  // namespace
}  // namespace skiff::containers
