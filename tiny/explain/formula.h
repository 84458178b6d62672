// Arithmetic written down as data. A formula holds for all results of a layer, and is evaluated for
// the one result that the user chooses. formula.cpp evaluates it for the terminal, and
// page/working.js does the same in the browser.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tiny::detail {

// The result that is being explained.
struct ChosenResult {
  int64_t offset;  // its number in N, C, H, W order
  double sum;      // of its terms
  int key = -1;    // in attention: the step whose score is worked out, or -1 for the default
  // The columns that have been computed for this result, by their nodes.
  mutable std::map<const void*, std::vector<double>> columns = {};
};

// All values are doubles. A condition is 1 if it is true, and 0 if it is false. A list and a
// column stand for many values, and may be used only with `at`, `total`, `largest` and `cells`.
class Formula {
 public:
  using Lookup = std::function<double(int64_t offset)>;
  struct Node {
    std::string operation;
    std::vector<Formula> arguments = {};
    double constant = 0;
    Lookup lookup = {};
    std::vector<double> numbers = {};  // of a list
  };

  Formula(double constant) : Formula(Node{"constant", {}, constant}) {}
  Formula(std::integral auto constant) : Formula(static_cast<double>(constant)) {}
  // A recorded number that depends on the result, such as the bias of its filter.
  static Formula recorded(Lookup lookup) { return Node{"recorded", {}, 0, std::move(lookup)}; }
  static Formula sum_of_terms() { return Node{"sum"}; }
  static Formula offset() { return Node{"offset"}; }  // of the chosen result
  static Formula key() { return Node{"key"}; }        // that was chosen with it

  static Formula list(std::vector<double> numbers) {
    return Node{"list", {}, 0, {}, std::move(numbers)};
  }
  // The values of `cell` for row() from 0 to count - 1. They are computed once for a result.
  static Formula column(const Formula& count, const Formula& cell) {
    return Node{"column", {count, cell}};
  }
  static Formula row() { return Node{"row"}; }
  Formula at(const Formula& index) const { return Node{"at", {*this, index}}; }
  Formula total(const Formula& first, const Formula& count) const {
    return Node{"total", {*this, first, count}};
  }
  Formula largest() const { return Node{"largest", {*this}}; }
  // The same value, but computed only once for a result. It must not depend on row().
  Formula once() const { return column(1, *this).at(0); }

  Formula operator+(const Formula& other) const { return Node{"+", {*this, other}}; }
  Formula operator-(const Formula& other) const { return Node{"-", {*this, other}}; }
  Formula operator*(const Formula& other) const { return Node{"*", {*this, other}}; }
  Formula operator/(const Formula& other) const { return Node{"/", {*this, other}}; }
  Formula operator<(const Formula& other) const { return Node{"<", {*this, other}}; }
  Formula operator!() const { return is(0); }
  Formula is(const Formula& other) const { return Node{"is", {*this, other}}; }
  Formula pick(const Formula& yes, const Formula& no) const { return Node{"if", {*this, yes, no}}; }
  Formula as_float() const { return Node{"float", {*this}}; }
  Formula rounded() const { return Node{"round", {*this}}; }  // ties go to the even number
  Formula clamped(const Formula& low, const Formula& high) const {
    return (*this < low).pick(low, (high < *this).pick(high, *this));
  }
  // (this * multiplier + addend) >> shift, computed exactly in 64-bit integers.
  Formula shifted(const Formula& multiplier, const Formula& addend, const Formula& shift) const {
    return Node{"shift", {*this, multiplier, addend, shift}};
  }
  // The square root of (this * multiplier + addend), rounded down. It is also exact.
  Formula root(const Formula& multiplier, const Formula& addend) const {
    return Node{"root", {*this, multiplier, addend}};
  }
  // Division of whole numbers, as in C++. It is exact for numbers under 2^53.
  Formula quotient(const Formula& divisor) const { return Node{"quotient", {*this, divisor}}; }
  Formula remainder(const Formula& divisor) const { return *this - quotient(divisor) * divisor; }

  double value(const ChosenResult& chosen, int in_row = 0) const;
  const std::vector<double>& cells(const ChosenResult& chosen) const;
  const Node& node() const { return *node_; }

 private:
  Formula(Node node) : node_(std::make_shared<Node>(std::move(node))) {}

  std::shared_ptr<const Node> node_;
};

// One step of an explanation. The values fill the gaps in its text, in order:
//
//   {}    a whole number            {6g}  a number with 6 significant digits
//   {+}   "+ 25" or "- 25"          {3f}  a number with 3 decimals
struct Sentence {
  std::string name;
  std::vector<std::string> texts;
  std::vector<Formula> values = {};
  Formula which = 0;  // the number of the text to use. If that text is empty, the step is skipped

  std::string text(const ChosenResult& chosen) const;
};

}  // namespace tiny::detail
