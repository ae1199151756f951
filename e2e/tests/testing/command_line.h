#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "e2e/tests/testing/workloads.h"
#include "kubectl-lite/program.h"

namespace skiff::e2e {

// Runs kubectl-lite's commands in this process. A line's words are separated by single spaces.
class CommandLineTest : public ::testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string out;
    std::string err;
  };

  explicit CommandLineTest(Options options = harness::Deterministic()) : cluster_(std::move(options)) {}

  Outcome Attempt(std::string_view line, const std::string& input = "", int columns = 0) {
    std::istringstream in(input);
    std::ostringstream out;
    std::ostringstream err;
    const std::vector<std::string_view> words = Split(line, ' ');
    const int status = lite::Run({words.begin(), words.end()},
                                 {in, out, err, columns, false, &cluster_.client(), &cluster_.controls()});
    return {status, out.str(), err.str()};
  }

  // The output of a command that must succeed. The cluster has settled by the time this returns.
  std::string Lite(std::string_view line, const std::string& input = "") {
    const Outcome outcome = Attempt(line, input);
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.err;
    EXPECT_TRUE(Ok(cluster_.controls().Settle()));
    return outcome.out;
  }

  // What a command that must fail has to say.
  std::string Refusal(std::string_view line, const std::string& input = "") {
    const Outcome outcome = Attempt(line, input);
    EXPECT_EQ(outcome.status, 1) << line << "\n" << outcome.out;
    return outcome.err;
  }

  // Rolls out the Deployment "web" with each image in turn.
  void Release(const std::vector<std::string>& images) {
    Lite("create deployment web --replicas=2 --image=" + images[0]);
    for (size_t i = 1; i < images.size(); ++i) Lite("set image deployment/web app=" + images[i]);
  }

  std::string Image() { return Lite("get deploy web -o jsonpath={.spec.template.spec.containers[0].image}"); }

  harness::Cluster cluster_;
};

}  // namespace skiff::e2e
