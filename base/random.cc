#include "base/random.h"

#include <random>
#include <string_view>

#include <fmt/format.h>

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
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff, high & 0xfff,
                     0x8000 | low >> 50, low & 0xffffffffffff);
}

std::string Random::Suffix(int length) {
  constexpr std::string_view kAlphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::string suffix(length, ' ');
  for (char& character : suffix) character = kAlphabet[Below(kAlphabet.size())];
  return suffix;
}

}  // namespace skiff
