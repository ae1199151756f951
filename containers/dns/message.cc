#include "containers/dns/message.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>

#include <array>
#include <cstring>
#include <utility>

namespace skiff::containers {
namespace {

// How many bytes come before the name that ends this type's data. Such a name may be compressed.
std::optional<size_t> BytesBeforeTarget(DnsType type) {
  if (type == DnsType::kCname || type == DnsType::kNs || type == DnsType::kPtr) return 0;
  if (type == DnsType::kMx) return 2;
  if (type == DnsType::kSrv) return 6;
  return std::nullopt;
}

std::optional<DnsRecord> CopyDnsRecord(const ns_msg& message, const ns_rr& parsed) {
  DnsRecord record{parsed.name, DnsType{parsed.type}, parsed.ttl,
                   std::string(reinterpret_cast<const char*>(parsed.rdata), parsed.rdlength)};
  const std::optional<size_t> before = BytesBeforeTarget(record.type);
  if (!before) return record;
  char target[NS_MAXDNAME];
  if (*before >= parsed.rdlength ||
      ns_name_uncompress(ns_msg_base(message), ns_msg_end(message), parsed.rdata + *before, target, sizeof target) < 0)
    return std::nullopt;
  record.data.resize(*before);
  record.target = target;
  return record;
}

// Sets the question last, and only if all is well.
void ReadDnsSections(std::string_view bytes, DnsMessage& into) {
  ns_msg message;
  ns_rr parsed;
  if (ns_initparse(reinterpret_cast<const u_char*>(bytes.data()), static_cast<int>(bytes.size()), &message) < 0) return;
  for (int i = 0; i < ns_msg_count(message, ns_s_an); ++i) {
    if (ns_parserr(&message, ns_s_an, i, &parsed) < 0) return;
    std::optional<DnsRecord> record = CopyDnsRecord(message, parsed);
    if (!record) return;
    // Its names may point into the message, so its bytes mean nothing elsewhere.
    if (record->type != DnsType::kSoa) into.answers.push_back(*std::move(record));
  }
  for (int i = 0; i < ns_msg_count(message, ns_s_ar); ++i) {
    if (ns_parserr(&message, ns_s_ar, i, &parsed) < 0) return;
    if (DnsType{parsed.type} == DnsType::kOpt) into.edns = {parsed.rr_class, static_cast<uint8_t>(parsed.ttl >> 16)};
  }
  if (ns_msg_count(message, ns_s_qd) == 1 && ns_parserr(&message, ns_s_qd, 0, &parsed) == 0)
    into.question = {parsed.name, DnsType{parsed.type}, parsed.rr_class};
}

class DnsWriter {
 public:
  explicit DnsWriter(size_t limit) : bytes_(limit, '\0') { names_[0] = At(0); }

  // False, with nothing written, if there is no room. Only the OPT record may follow then.
  bool Append(const std::string& name, std::string_view rest) {
    const int packed =
        ns_name_compress(name.c_str(), At(size_), bytes_.size() - size_, names_.data(), names_.data() + names_.size());
    if (packed < 0 || size_ + packed + rest.size() > bytes_.size()) return false;
    size_ += packed;
    size_ += rest.copy(&bytes_[size_], rest.size());
    return true;
  }

  // Counts those that fit.
  uint16_t AppendRecords(const std::vector<DnsRecord>& records) {
    uint16_t count = 0;
    for (const DnsRecord& record : records) {
      const std::string data = record.data + (record.target.empty() ? "" : PackDnsName(record.target));
      full_ =
          full_ || !Append(record.name, PackUint16(static_cast<uint16_t>(record.type)) + PackUint16(kInternetClass) +
                                            PackUint32(record.ttl) + PackUint16(data.size()) + data);
      if (full_) break;
      ++count;
    }
    return count;
  }

  std::string Finish(const HEADER& header) && {
    std::memcpy(bytes_.data(), &header, sizeof header);
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  u_char* At(size_t offset) { return reinterpret_cast<u_char*>(bytes_.data()) + offset; }

  std::string bytes_;
  size_t size_ = sizeof(HEADER);
  bool full_ = false;
  std::array<const u_char*, 32> names_{};  // The message's start, and then the names that later ones may point to.
};

// It has no name and no options, and keeps the upper bits of the code where others keep their time to live.
std::string OptRecord(const Edns& edns, DnsCode code) {
  return '\0' + PackUint16(static_cast<uint16_t>(DnsType::kOpt)) + PackUint16(edns.udp_bytes) +
         PackUint32(static_cast<uint32_t>(code) >> 4 << 24 | uint32_t{edns.version} << 16) + PackUint16(0);
}

}  // namespace

std::optional<DnsMessage> ParseDnsMessage(std::string_view bytes) {
  HEADER header;
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  DnsMessage message{.id = ntohs(header.id),
                     .response = header.qr != 0,
                     .opcode = static_cast<uint8_t>(header.opcode),
                     .authoritative = header.aa != 0,
                     .truncated = header.tc != 0,
                     .recursion_desired = header.rd != 0,
                     .code = static_cast<DnsCode>(header.rcode)};
  ReadDnsSections(bytes, message);
  return message;
}

std::string EncodeDnsMessage(const DnsMessage& message, size_t limit) {
  const std::string opt = message.edns ? OptRecord(*message.edns, message.code) : "";
  DnsWriter writer(limit - opt.size());
  HEADER header{};
  header.id = htons(message.id);
  header.qr = header.ra = message.response;
  header.opcode = message.opcode;
  header.aa = message.authoritative;
  header.rd = message.recursion_desired;
  header.rcode = static_cast<unsigned>(message.code) & 0xf;
  if (const std::optional<DnsQuestion>& asked = message.question) {
    const std::string rest = PackUint16(static_cast<uint16_t>(asked->type)) + PackUint16(asked->record_class);
    header.qdcount = htons(writer.Append(asked->name, rest) ? 1 : 0);
  }
  const uint16_t answers = writer.AppendRecords(message.answers);
  header.tc = message.truncated || answers < message.answers.size();
  header.ancount = htons(answers);
  header.nscount = htons(writer.AppendRecords(message.authority));
  header.arcount = htons(writer.AppendRecords(message.additional) + (message.edns ? 1 : 0));
  return std::move(writer).Finish(header) + opt;
}

std::string PackDnsName(const std::string& name) {
  u_char packed[NS_MAXCDNAME];
  const int size = ns_name_compress(name.c_str(), packed, sizeof packed, nullptr, nullptr);
  return size < 0 ? "" : std::string(reinterpret_cast<const char*>(packed), size);
}

std::string PackUint16(uint16_t number) { return {static_cast<char>(number >> 8), static_cast<char>(number)}; }

std::string PackUint32(uint32_t number) { return PackUint16(number >> 16) + PackUint16(number); }

}  // namespace skiff::containers
