#include "containers/dns/resolver.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "base/log.h"
#include "base/text.h"

namespace skiff::containers {
namespace {

size_t ReplyLimit(const DnsMessage& query, DnsTransport transport) {
  if (transport == DnsTransport::kTcp) return kMaxDnsBytes;
  return query.edns ? std::clamp<size_t>(query.edns->udp_bytes, kPlainDnsBytes, kExtendedDnsBytes) : kPlainDnsBytes;
}

DnsCode CheckDnsQuery(const DnsMessage& query) {
  if (query.opcode != 0) return DnsCode::kNotImplemented;
  if (!query.question) return DnsCode::kFormatError;
  if (query.edns && query.edns->version != 0) return DnsCode::kBadVersion;
  return query.question->record_class == kInternetClass ? DnsCode::kNoError : DnsCode::kRefused;
}

}  // namespace

std::string DnsResolver::Answer(std::string_view query, DnsTransport transport) {
  const std::optional<DnsMessage> asked = ParseDnsMessage(query);
  if (!asked || asked->response) return "";
  DnsMessage reply{.id = asked->id,
                   .response = true,
                   .opcode = asked->opcode,
                   .recursion_desired = asked->recursion_desired,
                   .code = CheckDnsQuery(*asked),
                   .question = asked->question};
  if (asked->edns) reply.edns = Edns();
  if (reply.code != DnsCode::kNoError) return EncodeDnsMessage(reply, kPlainDnsBytes);

  if (const std::string name = Lower(asked->question->name); Knows(name)) {
    reply.authoritative = true;
    reply.code = Resolve(name, asked->question->type, reply);
    AddAddressesOfTargets(reply);
  } else {
    const Result<std::string> forwarded = upstream_(query, transport);
    if (forwarded.ok()) return *forwarded;
    log::Debug("cannot look up {} for a pod: {}", Printable(name), forwarded.error().message);
    reply.code = DnsCode::kServerFailure;
  }
  return EncodeDnsMessage(reply, ReplyLimit(*asked, transport));
}

bool DnsResolver::Knows(const std::string& name) const { return ClusterZone::Covers(name) || zone_.Find(name); }

// A pod's resolver follows no alias itself, so the answer holds the whole chain.
DnsCode DnsResolver::Resolve(std::string name, DnsType type, DnsMessage& reply) {
  constexpr size_t kMaxAliases = 8;
  while (reply.answers.size() <= kMaxAliases) {
    if (!Knows(name)) return ResolveUpstream(name, type, reply);
    const std::optional<std::vector<DnsRecord>> found = zone_.Find(name);
    std::vector<DnsRecord> records = found.value_or(std::vector<DnsRecord>());
    const bool wants_alias = type == DnsType::kCname || type == DnsType::kAny;
    if (!records.empty() && records.front().type == DnsType::kCname && !wants_alias) {
      reply.answers.push_back(records.front());
      name = Lower(records.front().target);
      continue;
    }
    std::erase_if(records, [type](const DnsRecord& record) { return record.type != type && type != DnsType::kAny; });
    if (records.empty() && ClusterZone::Covers(name)) reply.authority = {ClusterZone::StartOfAuthority()};
    // Most clients take the first address, so each has its turn there.
    if (type == DnsType::kA && records.size() > 1)
      std::ranges::rotate(records, records.begin() + static_cast<ptrdiff_t>(turn_++ % records.size()));
    reply.answers.insert(reply.answers.end(), records.begin(), records.end());
    return found ? DnsCode::kNoError : DnsCode::kNoSuchName;
  }
  reply.answers.clear();
  return DnsCode::kServerFailure;
}

DnsCode DnsResolver::ResolveUpstream(const std::string& name, DnsType type, DnsMessage& reply) const {
  const std::string query = EncodeDnsMessage(
      {.id = reply.id, .recursion_desired = true, .question = DnsQuestion{name, type}}, kPlainDnsBytes);
  for (const DnsTransport transport : {DnsTransport::kUdp, DnsTransport::kTcp}) {
    const std::optional<DnsMessage> answer = ParseDnsMessage(upstream_(query, transport).value_or(""));
    if (answer && answer->truncated) continue;
    if (!answer || !answer->question) break;
    reply.answers.insert(reply.answers.end(), answer->answers.begin(), answer->answers.end());
    return answer->code;
  }
  return DnsCode::kServerFailure;
}

void DnsResolver::AddAddressesOfTargets(DnsMessage& reply) const {
  std::set<std::string> targets;
  for (const DnsRecord& answer : reply.answers) {
    if (answer.type != DnsType::kSrv || !targets.insert(answer.target).second) continue;
    for (const DnsRecord& record : zone_.Find(answer.target).value_or(std::vector<DnsRecord>())) {
      if (record.type == DnsType::kA) reply.additional.push_back(record);
    }
  }
}

}  // namespace skiff::containers
