#include "net/tls/context.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/text.h"
#include "net/http/testing/served.h"
#include "net/tls/crypto.h"

namespace skiff::net {
namespace {

using ::testing::HasSubstr;

class TlsPeers : public ::testing::Test {
 protected:
  static void DescribePeer(Exchange& exchange) {
    const PeerIdentity peer = exchange.request().peer.value_or(PeerIdentity{"nobody"});
    exchange.Respond({.body = fmt::format("{} {}", peer.common_name, fmt::join(peer.organizations, "+"))});
  }

  std::string Ask(std::shared_ptr<const TlsContext> tls, std::string server_name = "") const {
    const HttpClient client(
        {.port = served_.server->port(), .tls = std::move(tls), .server_name = std::move(server_name)});
    const Result<HttpResponse> response = client.Send({}, Eventually());
    return response.ok() ? response->body : response.error().message;
  }

  std::string AskAs(const KeyPair& user) const {
    return Ask(TlsContext::ForClient(credentials_.authority.certificate, user.certificate, user.key).value());
  }

  const TestCredentials& credentials_ = TestCredentials::Get();
  const KeyPair stranger_ = CreateAuthority("test authority").value();
  const Served served_{{.tls = credentials_.serving, .handle = DescribePeer}};
};

TEST_F(TlsPeers, OnlyAVerifiedClientCertificateGivesAnIdentity) {
  const std::string long_name(100, 'u');
  EXPECT_EQ(AskAs(IssueClientCertificate(credentials_.authority, long_name, {"a", "b"}).value()), long_name + " a+b");
  EXPECT_EQ(AskAs(IssueClientCertificate(stranger_, "admin", {"system:masters"}).value()), "nobody ");
  EXPECT_EQ(AskAs(stranger_), "nobody ");
  EXPECT_EQ(AskAs(credentials_.server), "nobody ");
  EXPECT_EQ(Ask(credentials_.trusting), "nobody ");
}

TEST_F(TlsPeers, AClientChecksTheServersAuthorityAndName) {
  EXPECT_THAT(Ask(TlsContext::ForClient(stranger_.certificate).value()), HasSubstr("certificate verify failed"));
  EXPECT_THAT(Ask(credentials_.trusting, "other.test"), HasSubstr("hostname mismatch"));
  EXPECT_THAT(Ask(credentials_.trusting, "127.0.0.2"), HasSubstr("IP address mismatch"));
  EXPECT_EQ(Ask(TlsContext::ForUnverifiedClient().value(), "other.test"), "nobody ");
}

TEST_F(TlsPeers, ACertificatesSubjectCanBeRead) {
  const KeyPair user = IssueClientCertificate(stranger_, "user", {"group"}).value();
  EXPECT_EQ(SubjectOf(user.certificate).value().common_name, "user");
  EXPECT_THAT(SubjectOf(user.certificate).value().organizations, ::testing::ElementsAre("group"));
  EXPECT_FALSE(SubjectOf(user.key).has_value());
}

TEST_F(TlsPeers, PlainHttpIsToldToUseHttps) { EXPECT_THAT(Ask(nullptr), HasSubstr("serves HTTPS")); }

TEST_F(TlsPeers, BadCredentialsAreRefused) {
  const KeyPair& server = credentials_.server;
  EXPECT_THAT(TlsContext::ForServer("text", server.key).error().message, HasSubstr("no PEM certificate"));
  EXPECT_THAT(TlsContext::ForServer(server.certificate, "text").error().message, HasSubstr("private key"));
  EXPECT_FALSE(TlsContext::ForServer(server.certificate, stranger_.key).ok());
  EXPECT_FALSE(TlsContext::ForClient("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n").ok());
  EXPECT_FALSE(IssueServerCertificate({credentials_.authority.certificate, stranger_.key}, {"a"}).ok());
  EXPECT_FALSE(IssueServerCertificate(stranger_, {"a,DNS:b"}).ok());
}

TEST(Crypto, MatchesThePublishedVectors) {
  EXPECT_EQ(EncodeHex(Sha1("abc")), "a9993e364706816aba3e25717850c26c9cd0d89d");
  EXPECT_EQ(EncodeHex(Sha256("abc")), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(EncodeHex(HmacSha256("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

TEST(Crypto, TokensDifferAndCompareByContent) {
  const std::string token = SecretToken();
  EXPECT_EQ(token.size(), 64u);
  EXPECT_TRUE(EqualInConstantTime(token, std::string(token)));
  EXPECT_FALSE(EqualInConstantTime(token, SecretToken()));
  EXPECT_FALSE(EqualInConstantTime(token, token.substr(1)));
}

}  // namespace
}  // namespace skiff::net
