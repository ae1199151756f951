#include "api/quantity.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "base/text.h"

namespace skiff::api {
namespace {

// Powers of 1000 from -3, and of 1024 from 0.
constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr int64_t kNanoExponent = -9;
constexpr int64_t kMilliExponent = -3;
constexpr int64_t kExaExponent = 18;
constexpr int64_t kMaxAmount = std::numeric_limits<int64_t>::max();

// digits x 10^exponent, exactly.
class Amount {
 public:
  static std::optional<Amount> Parse(std::string_view text) {
    if (text.empty()) return std::nullopt;
    Amount amount;
    amount.negative_ = text.front() == '-';
    if (amount.negative_ || text.front() == '+') text.remove_prefix(1);
    amount.TakeDigits(text);
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      amount.exponent_ -= amount.TakeDigits(text);
    }
    if (!amount.ApplySuffix(text)) return std::nullopt;
    amount.Normalize();
    amount.RoundUpTo(kNanoExponent);
    return amount;
  }

  // Away from zero, to a multiple of 10^exponent.
  void RoundUpTo(int64_t exponent) {
    if (digits_.empty() || exponent_ >= exponent) return;
    digits_.resize(static_cast<size_t>(std::max<int64_t>(Magnitude() - exponent, 0)));
    exponent_ = exponent;
    MultiplyAdd(1, 1);
    Normalize();
  }

  // How many of 10^exponent, rounded up and capped.
  int64_t CountOf(int64_t exponent) const {
    Amount whole = *this;
    whole.RoundUpTo(exponent);
    if (whole.digits_.empty()) return 0;
    int64_t count = kMaxAmount;
    if (whole.Magnitude() - exponent <= std::numeric_limits<int64_t>::digits10 + 1) {
      whole.digits_.append(static_cast<size_t>(whole.exponent_ - exponent), '0');
      count = ParseInteger(whole.digits_).value_or(kMaxAmount);
    }
    return negative_ ? -count : count;
  }

  std::string Text() const {
    if (digits_.empty()) return "0";
    if (notation_ == Notation::kBinary && exponent_ >= 0) {
      const int64_t units = CountOf(0);
      // Without a suffix it would be read back as decimal, and so must be spelt as that.
      const bool decimal_suffix = units % 1024 != 0 && units % 1000 == 0;
      if (std::abs(units) >= 1024 && !decimal_suffix) return BinaryText(units);
    }
    int64_t exponent = exponent_ - (exponent_ % 3 + 3) % 3;
    const bool scientific = notation_ == Notation::kScientific;
    if (!scientific) exponent = std::min(exponent, kExaExponent);
    std::string text = negative_ ? '-' + digits_ : digits_;
    text.append(static_cast<size_t>(exponent_ - exponent), '0');
    if (!scientific) return text.append(kDecimalSuffixes[static_cast<size_t>((exponent - kNanoExponent) / 3)]);
    return exponent == 0 ? text : fmt::format("{}e{}", text, exponent);
  }

  std::strong_ordering Compare(const Amount& other) const {
    if (Sign() != other.Sign() || Sign() == 0) return Sign() <=> other.Sign();
    const auto size = Magnitude() != other.Magnitude() ? Magnitude() <=> other.Magnitude() : digits_ <=> other.digits_;
    return negative_ ? 0 <=> size : size;
  }

 private:
  enum class Notation { kDecimal, kBinary, kScientific };

  static std::string BinaryText(int64_t units) {
    size_t power = 0;
    for (; units % 1024 == 0; units /= 1024) ++power;
    return std::to_string(units).append(kBinarySuffixes[power]);
  }

  int Sign() const { return digits_.empty() ? 0 : (negative_ ? -1 : 1); }
  int64_t Magnitude() const { return std::ssize(digits_) + exponent_; }

  int64_t TakeDigits(std::string_view& text) {
    const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    digits_ += text.substr(0, count);
    text.remove_prefix(count);
    return static_cast<int64_t>(count);
  }

  bool ApplySuffix(std::string_view suffix) {
    if (const auto* at = std::ranges::find(kDecimalSuffixes, suffix); at != kDecimalSuffixes.end()) {
      exponent_ += kNanoExponent + 3 * (at - kDecimalSuffixes.begin());
      return true;
    }
    if (const auto* at = std::ranges::find(kBinarySuffixes, suffix); at != kBinarySuffixes.end()) {
      notation_ = Notation::kBinary;
      for (; at != kBinarySuffixes.begin(); --at) MultiplyAdd(1024, 0);
      return true;
    }
    if (!suffix.starts_with('e') && !suffix.starts_with('E')) return false;
    suffix.remove_prefix(suffix.substr(1).starts_with('+') && !suffix.substr(1).starts_with("+-") ? 2 : 1);
    const std::optional<int32_t> power = ParseInteger<int32_t>(suffix);
    notation_ = Notation::kScientific;
    exponent_ += power.value_or(0);
    return power.has_value();
  }

  void MultiplyAdd(int factor, int carry) {
    for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit) {
      carry += (*digit - '0') * factor;
      *digit = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    if (carry > 0) digits_.insert(0, std::to_string(carry));
  }

  void Normalize() {
    digits_.erase(0, digits_.find_first_not_of('0'));
    for (; digits_.ends_with('0'); digits_.pop_back()) ++exponent_;
  }

  std::string digits_;  // With no zero at either end, so empty for 0.
  int64_t exponent_ = 0;
  bool negative_ = false;
  Notation notation_ = Notation::kDecimal;
};

Result<Amount> ReadAmount(std::string_view text) {
  if (std::optional<Amount> amount = Amount::Parse(text)) return std::move(*amount);
  return Fail(Reason::kBadRequest, "quantities must be a number and a suffix, as in 250m, 1.5Gi or 1e3, not \"{}\"",
              Printable(text.substr(0, 64)));
}

Result<int64_t> CountIn(std::string_view text, int64_t exponent) {
  if (text.empty()) return 0;
  return SKIFF_TRY(ReadAmount(text)).CountOf(exponent);
}

}  // namespace

Result<std::string> CanonicalQuantity(std::string_view text) { return SKIFF_TRY(ReadAmount(text)).Text(); }

Result<int64_t> MilliValue(std::string_view text) { return CountIn(text, kMilliExponent); }

Result<int64_t> WholeValue(std::string_view text) { return CountIn(text, 0); }

std::strong_ordering CompareQuantities(std::string_view a, std::string_view b) {
  if (a == b) return std::strong_ordering::equal;
  return Amount::Parse(a).value_or(Amount()).Compare(Amount::Parse(b).value_or(Amount()));
}

std::string RoundedToMilli(std::string_view text) {
  std::optional<Amount> amount = Amount::Parse(text);
  if (!amount) return std::string(text);
  amount->RoundUpTo(kMilliExponent);
  return amount->Text();
}

std::string MilliQuantity(int64_t thousandths) { return *CanonicalQuantity(fmt::format("{}m", thousandths)); }

std::string BinaryQuantity(int64_t units) {
  size_t power = 0;
  for (; units != 0 && units % 1024 == 0; units /= 1024) ++power;
  if (power == 0 && units > -1024 && units < 1024) return *CanonicalQuantity(std::to_string(units));
  return std::to_string(units).append(kBinarySuffixes[power]);
}

}  // namespace skiff::api
