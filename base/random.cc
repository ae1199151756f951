#include "base/random.h"

#include <random>
#include <string_view>

namespace skiff {

Random::Random() {
  std::random_device device;
  state_ = uint64_t{device()} << 32 | device();
}

// SplitMix64, whose whole state is one counter and so needs no lock.
uint64_t Random::Next() {
  uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::string Random::Uid() {
  const uint64_t high = Next();
  const uint64_t low = Next();
  std::string uid = "00000000-0000-4000-0000-000000000000";
  // Every creation needs one, and fmt is slow to pad.
  const auto put = [&](size_t start, size_t digits, uint64_t number) {
    for (size_t at = start + digits; at > start; number >>= 4) uid[--at] = "0123456789abcdef"[number & 0xf];
  };
  put(0, 8, high >> 32);
  put(9, 4, high >> 16);
  put(15, 3, high);
  put(19, 4, 0x8000 | low >> 50);
  put(24, 12, low);
  return uid;
}

std::string Random::Suffix(int length) {
  constexpr std::string_view kAlphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::string suffix(length, ' ');
  for (char& character : suffix) character = kAlphabet[Below(kAlphabet.size())];
  return suffix;
}

}  // namespace skiff
