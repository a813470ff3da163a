//===- Einsum.cpp - Contractions by subscripts ----------------------------===//

#include "Operators.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

namespace {
/// A tensor with a label for each axis. The axes of an ellipsis are labelled by
/// their distance from its end, below any letter.
struct Term {
  Value value;
  std::string labels;

  bool has(char label) const { return llvm::is_contained(labels, label); }
  int64_t getLength(char label) const {
    return has(label) ? getShape(value)[labels.find(label)] : 1;
  }
  Shape getLengths(StringRef some) const {
    return llvm::map_to_vector<6>(some,
                                  [&](char label) { return getLength(label); });
  }
};
} // namespace

/// Returns the labels of `subscript`, whose ellipsis has `hidden` axes.
static std::string expand(Node &n, StringRef subscript, int64_t hidden) {
  auto [before, after] = subscript.split("...");
  std::string labels = before.str();
  for (int64_t i = hidden; i > 0 && subscript.contains("..."); --i)
    labels += static_cast<char>(i);
  if (!llvm::all_of((before + after).str(), llvm::isAlpha))
    n.refuse("expected letters and one ellipsis, found {0}", quote(subscript));
  return labels + after.str();
}

/// Returns `term` with the order of `labels`, which has at least its own.
static Value arrange(Node &n, const Term &term, StringRef labels) {
  Shape order;
  for (char label : labels)
    if (term.has(label))
      order.push_back(static_cast<int64_t>(term.labels.find(label)));
  return n.reshape(n.transpose(term.value, order), term.getLengths(labels));
}

/// Takes the diagonal of each pair of axes that share a label.
static void takeDiagonals(Node &n, Term &term) {
  for (size_t axis = term.labels.size(); axis-- > 0 && !n.hasFailed();) {
    size_t first = term.labels.find(term.labels[axis]);
    if (first == axis)
      continue;
    int64_t length = getShape(term.value)[axis];
    if (length != getShape(term.value)[first]) {
      n.refuse("the axes of {0} that are labelled '{1}' differ",
               formatShape(getShape(term.value)), term.labels[axis]);
      return;
    }
    auto place = static_cast<int64_t>(axis);
    int64_t rank = getRank(term.value);
    Value positions =
        makeIota(n, length, static_cast<int64_t>(first), rank, n.getI32());
    term.value = squeeze(
        n, n.gatherElements(term.value, n.withRank(positions, rank), place),
        place);
    term.labels.erase(axis, 1);
  }
}

/// Sums over the labels of `term` that `needed` lacks.
static void sumOthers(Node &n, Term &term, StringRef needed) {
  Shape axes;
  for (auto [axis, label] : llvm::enumerate(term.labels))
    if (!needed.contains(label))
      axes.push_back(static_cast<int64_t>(axis));
  if (!axes.empty())
    term.value = n.reduce(Reduction::Sum, term.value, axes, /*keep=*/false);
  llvm::erase_if(term.labels,
                 [&](char label) { return !needed.contains(label); });
}

/// Multiplies two terms, and sums over the labels that `needed` lacks.
static Term contract(Node &n, Term lhs, Term rhs, const std::string &needed) {
  sumOthers(n, lhs, needed + rhs.labels);
  sumOthers(n, rhs, needed + lhs.labels);
  if (n.hasFailed())
    return lhs;
  std::string batch, rows, columns, summed;
  for (char label : lhs.labels)
    (!rhs.has(label)                     ? rows
     : llvm::is_contained(needed, label) ? batch
                                         : summed) += label;
  for (char label : rhs.labels)
    if (!lhs.has(label))
      columns += label;
  std::string labels = batch + rows + columns;
  if (summed.empty()) {
    Value left = arrange(n, lhs, labels);
    return {n.mul(left, arrange(n, rhs, labels)), labels};
  }

  std::optional<Shape> depth =
      broadcastShapes(lhs.getLengths(summed), rhs.getLengths(summed));
  if (!depth) {
    n.refuse("cannot sum over axes of {0} and of {1}",
             formatShape(lhs.getLengths(summed)),
             formatShape(rhs.getLengths(summed)));
    return lhs;
  }
  auto toMatrices = [&](const Term &term, const std::string &own) {
    Shape full = term.getLengths(batch + own), shape = term.getLengths(batch);
    full.append(*depth);
    shape.append({countElements(term.getLengths(own)), countElements(*depth)});
    return n.reshape(n.broadcast(arrange(n, term, batch + own + summed), full),
                     shape);
  };
  Value left = toMatrices(lhs, rows);
  Value product =
      multiplyMatrices(n, left, transposeMatrices(n, toMatrices(rhs, columns)));
  Shape shape(getShape(product).take_front(batch.size()));
  shape.append(lhs.getLengths(rows));
  shape.append(rhs.getLengths(columns));
  return {n.reshape(product, shape), labels};
}

static Value importEinsum(Node &n) {
  std::string equation = n.getString("equation").str();
  llvm::erase(equation, ' ');
  auto [given, asked] = StringRef(equation).split("->");
  auto subscripts = llvm::to_vector(llvm::split(given, ','));
  SmallVector<Value> inputs = n.allInputs();
  if (subscripts.size() != inputs.size())
    return n.refuse("the equation {0} does not have {1} operand(s)",
                    quote(equation), inputs.size());
  SmallVector<Term> terms;
  std::string all;
  int64_t hidden = 0;
  for (auto [input, subscript] : llvm::zip_equal(inputs, subscripts)) {
    int64_t own = getRank(input) - std::ssize(expand(n, subscript, 0));
    Term &term = terms.emplace_back(Term{input, expand(n, subscript, own)});
    if (std::ssize(term.labels) != getRank(input))
      return n.refuse("the subscript {0} does not fit the shape {1}",
                      quote(subscript), formatShape(getShape(input)));
    hidden = std::max(hidden, own);
    all += term.labels;
    takeDiagonals(n, term);
  }

  // Without an arrow, the result has the letters that occur once, in order.
  std::string result = expand(n, asked, hidden);
  if (given.size() == equation.size()) {
    result = expand(n, "...", hidden);
    for (char label = 'A'; label <= 'z'; ++label)
      if (llvm::count(all, label) == 1)
        result += label;
  }
  for (char label : result)
    if (!llvm::is_contained(all, label) || llvm::count(result, label) > 1)
      return n.refuse("the result of {0} repeats a label, or has a new one",
                      quote(equation));

  Term product = terms.front();
  for (size_t next = 1; next < terms.size() && !n.hasFailed(); ++next) {
    std::string needed = result;
    for (const Term &later : llvm::drop_begin(terms, next + 1))
      needed += later.labels;
    product = contract(n, product, terms[next], needed);
  }
  sumOthers(n, product, result);
  return n.hasFailed() ? nullptr : arrange(n, product, result);
}

ArrayRef<OperatorRow> convc::onnx::getEinsumOperators() {
  static constexpr OperatorRow rows[] = {
      {"Einsum", 1, importEinsum},
  };
  return rows;
}
