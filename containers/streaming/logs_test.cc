#include "containers/streaming/logs.h"

#include <gtest/gtest.h>

#include "containers/testing/mock_engine.h"

namespace skiff::containers {
namespace {

// "ok", or the error, at the end of a log that the engine sends as these bytes.
std::string EndOfLog(const std::string& framed) {
  const MockEngine mock([&](net::Exchange& exchange) {
    const std::string container = R"({"Id": "c", "Config": {"Labels": {"skiff.cluster": "mine", "skiff.owner": "u"}}})";
    exchange.Respond({.body = exchange.request().path.ends_with("/logs") ? framed : container});
  });
  core::v1::Pod pod;
  pod.mutable_metadata()->set_uid("u");
  core::v1::ContainerStatus& status = *pod.mutable_status()->add_container_statuses();
  status.set_name("app");
  status.set_container_id("docker://c");
  const Result<Runtime> runtime = Runtime::Open(mock.options());
  const std::unique_ptr<client::LogStream> log = OpenContainerLog(*runtime, pod, {.container = "app"}).value();
  Result<std::string> read = log->Read();
  while (read.ok() && !read->empty()) read = log->Read();
  return read.ok() ? "ok" : read.error().message;
}

TEST(ContainerLog, FailsIfTheEngineCouldNotReadItAll) {
  const std::string line = OutputFrame(1, "a line\n");
  EXPECT_EQ(EndOfLog(line + OutputFrame(2, "another\n")), "ok");
  EXPECT_EQ(EndOfLog(line + OutputFrame(3, "corrupt file")), "the engine failed: corrupt file");
  for (const size_t kept : {3, 10})
    EXPECT_EQ(EndOfLog(line + line.substr(0, kept)), "the engine's output was cut short");
}

}  // namespace
}  // namespace skiff::containers
