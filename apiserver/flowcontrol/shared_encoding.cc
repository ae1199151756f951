#include "apiserver/flowcontrol/shared_encoding.h"

#include <map>
#include <mutex>
#include <utility>

namespace skiff::apiserver {
namespace {

using EncodingKey = std::pair<const void*, std::string>;

struct HeldEncodings {
  // Never destroyed, since gRPC's threads may release a message while the process exits.
  static HeldEncodings& Get() {
    static auto* const held = new HeldEncodings;
    return *held;
  }

  std::mutex mutex;
  std::map<EncodingKey, std::weak_ptr<const std::string>> by_source;
};

struct HeldEncoding {
  ~HeldEncoding() {
    HeldEncodings& held = HeldEncodings::Get();
    const std::lock_guard lock(held.mutex);
    const auto found = held.by_source.find(key);
    if (found != held.by_source.end() && found->second.expired()) held.by_source.erase(found);
  }

  EncodingKey key;
  std::shared_ptr<const void> source;  // So that its address is not used again.
  std::string bytes;
};

}  // namespace

Bytes SharedEncoding(std::shared_ptr<const void> source, std::string_view form,
                     const std::function<std::string()>& encode) {
  HeldEncodings& held = HeldEncodings::Get();
  EncodingKey key(source.get(), form);
  {
    const std::lock_guard lock(held.mutex);
    const auto found = held.by_source.find(key);
    if (Bytes bytes = found != held.by_source.end() ? found->second.lock() : nullptr) return bytes;
  }
  const auto made = std::make_shared<HeldEncoding>();
  made->key = std::move(key);
  made->source = std::move(source);
  made->bytes = encode();
  const std::lock_guard lock(held.mutex);
  std::weak_ptr<const std::string>& slot = held.by_source[made->key];
  if (Bytes sooner = slot.lock()) return sooner;
  Bytes bytes(made, &made->bytes);
  slot = bytes;
  return bytes;
}

}  // namespace skiff::apiserver
