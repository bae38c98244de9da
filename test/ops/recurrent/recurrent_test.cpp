#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "test/support/testing.hpp"

namespace {

/// The results of a layer, then the gradients for the input and the parameters.
template <class Layer>
std::vector<Tensor> results_and_gradients(const Layer& layer, const Tensor& x,
                                          const std::optional<Tensor>& lengths) {
  const Variable input(x);
  GradientTape tape;
  const auto result = layer(input, {.lengths = lengths});
  std::vector<Tensor> all{result.output, result.h};
  for (const auto& [variable, gradient] : tape.gradient(sum(sin(result.output)) + sum(square(result.h))))
    all.push_back(gradient.to_dense());
  return all;
}

/// The same by the derivative that is written in other ops, which a recording tape calls for.
template <class Layer>
std::vector<Tensor> while_recording(const Layer& layer, const Tensor& x,
                                    const std::optional<Tensor>& lengths) {
  const GradientTape outer;
  return results_and_gradients(layer, x, lengths);
}

Verdict all_near(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected, double tolerance) {
  if (actual.size() != expected.size()) return {"the numbers of tensors differ"};
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (const Verdict verdict = near(actual[i], expected[i], tolerance); !verdict)
      return {"tensor " + std::to_string(i) + ": " + verdict.problem};
  }
  return {};
}

template <class Layer>
void check_padding_is_ignored() {
  const DTypeScope precision(float64);
  const Layer layer(3, 5, {.layers = 2, .bidirectional = true});
  const Tensor x = sample({4, 3, 3});
  const Tensor lengths = tensor({2, 0, 4}, int32);
  const Tensor spoilt = where(reshape(arange(4), {4, 1, 1}) < expand_dims(lengths, 1), x, not_a_number);
  dirty_allocator();
  const std::vector<Tensor> expected = results_and_gradients(layer, x, lengths);
  for (const Tensor& result : expected) CHECK(all(isfinite(result)));
  CHECK(all_near(results_and_gradients(layer, spoilt, lengths), expected, 0));
  CHECK(all_near(while_recording(layer, spoilt, lengths), expected, 1e-13));

  const auto alone = layer(x(Slice(0, 2), 0));
  CHECK(near(expected[0](Slice(0, 2), 0), alone.output, 1e-14));
  CHECK(near(expected[1](colon, 0), alone.h, 1e-14));
  CHECK(same(expected[0](Slice(2, 4), 0), zeros({2, 10})));
  CHECK(same(expected[0](colon, 1), zeros({4, 10})));
}

template <class Layer>
void check_any_thread_count(std::int64_t batch, std::int64_t hidden, bool padded, DType dtype = float32) {
  CAPTURE(batch, hidden, padded, dtype);
  const DTypeScope precision(dtype);
  const Layer layer(3, hidden, {.bidirectional = true});
  const Tensor x = sample({4, batch, 3}, dtype);
  const std::optional<Tensor> lengths = padded ? std::optional((arange(batch) * 3 + 3) % 5) : std::nullopt;
  const ThreadCount one(1);
  const std::vector<Tensor> expected = results_and_gradients(layer, x, lengths);
  CHECK(all_near(while_recording(layer, x, lengths), expected, 1e-4));
  for (const int count : {2, 7}) {
    const ThreadCount several(count);
    dirty_allocator();
    CHECK(all_near(results_and_gradients(layer, x, lengths), expected, 0));
  }
}

}  // namespace

TEST_CASE("an LSTM's gates are in PyTorch's order", "[kernels]") {
  const auto logistic = [](double z) { return 1 / (1 + std::exp(-z)); };
  const double c = logistic(0.2 - 0.5) * 3 + logistic(0.1 + 0.5) * std::tanh(0.3 + 1);
  const LstmResult result =
      lstm_sequence(ones({1, 1, 1}, float64),
                    {tensor({{0.1}, {0.2}, {0.3}, {0.4}}, float64), tensor({{1}, {-1}, {2}, {0}})},
                    {.h = tensor({{0.5}}), .c = tensor({{3}})});
  CHECK(near(result.c, full({1, 1}, c, float64), 1e-15));
  CHECK(near(result.h, full({1, 1}, logistic(0.4) * std::tanh(c), float64), 1e-15));
}

TEST_CASE("what lies past an example's length changes nothing", "[kernels]") {
  check_padding_is_ignored<nn::RNN>();
  check_padding_is_ignored<nn::GRU>();
  check_padding_is_ignored<nn::LSTM>();
}

TEST_CASE("without steps, the state and its gradient pass through") {
  const nn::LSTM layer(3, 2, {.bidirectional = true});
  const Variable h(sample({2, 1, 2}, float32, 1));
  const Variable c(sample({2, 1, 2}, float32, 2));
  const std::int64_t time = GENERATE(0, 3);
  std::optional<GradientTape> outer;
  if (GENERATE(false, true)) outer.emplace();
  dirty_allocator();
  GradientTape tape;
  const nn::LSTM::Result result = layer(ones({time, 1, 3}), {.h = h, .c = c, .lengths = tensor({0})});
  CHECK(same(result.output, zeros({time, 1, 4})));
  CHECK(same(result.h, h.value()));
  CHECK(same(result.c, c.value()));
  const Gradients gradients = tape.gradient(sum(result.output) + sum(result.h * 2 + result.c * 3));
  CHECK(same(gradients[h], full({2, 1, 2}, 2.)));
  CHECK(same(gradients[c], full({2, 1, 2}, 3.)));
  for (const Variable& parameter : layer.parameters())
    CHECK(same(gradients[parameter], zeros_like(parameter)));
}

TEST_CASE("recurrent layers give the same bits on any number of threads", "[kernels][threads]") {
  // Groups of examples; more groups than threads; split units; both; and a weight that is not packed.
  check_any_thread_count<nn::LSTM>(17, 50, false);
  check_any_thread_count<nn::RNN>(203, 37, true);
  check_any_thread_count<nn::GRU>(5, 131, true);
  check_any_thread_count<nn::LSTM>(13, 99, true);
  check_any_thread_count<nn::LSTM>(1, 203, false);
  check_any_thread_count<nn::LSTM>(1, 200, false, float64);  // the least vectors cut this into runs of 100
}

TEST_CASE("a persistent tape can differentiate a recurrent layer twice, and jvp agrees") {
  const DTypeScope precision(float64);
  const nn::GRU layer(2, 3);
  const Tensor x = sample({4, 2, 2});
  const Function total = [&](const Tensor& input) { return sum(layer(input).output); };
  GradientTape tape({.persistent = true});
  tape.watch(x);
  const Tensor y = total(x);
  tape.stop();
  const Tensor first = tape.gradient(y, x);
  CHECK(same(tape.gradient(y, x), first));
  CHECK(near(jvp(total, x, x).second, sum(first * x), 1e-13));
}

TEST_CASE("a recurrent layer drops out between its layers, in training alone") {
  nn::GRU layer(3, 8, {.layers = 2, .dropout = 0.5});
  const Tensor x = sample({5, 4, 3}, float32);
  const RnnResult training = layer(x);
  layer.eval();
  const RnnResult evaluating = layer(x);
  CHECK(same(training.h(0), evaluating.h(0)));
  CHECK_FALSE(allclose(training.h(1), evaluating.h(1)));
  CHECK(all(training.output != 0));

  const Warnings warnings;
  const nn::GRU single(3, 8, {.dropout = 0.5});
  REQUIRE(warnings.messages.size() == 1);
  CHECK(mentions(warnings.messages[0], {"GRU", "one layer"}));
}

TEST_CASE("recurrent layers list their parameters and settings") {
  const nn::LSTM layer(3, 4, {.layers = 2, .bidirectional = true, .bias = false});
  const auto named = layer.named_parameters();
  REQUIRE(named.size() == 8);
  CHECK(named[1].first == "weight_hh_l0");
  CHECK(named[6].first == "weight_ih_l1_reverse");
  CHECK(named[6].second == layer.weights[3].weight_ih);
  CHECK(layer.settings() == "3, 4, bias=false, layers=2, bidirectional=true");
  CHECK(nn::RNNCell(3, 4, {.nonlinearity = RnnNonlinearity::relu}).settings() == "3, 4, nonlinearity=relu");
}

TEST_CASE("recurrent layers explain bad arguments") {
  CHECK_ERROR(ShapeError, nn::LSTM(3, 0), "LSTM", "hidden units");
  CHECK_ERROR(ValueError, nn::GRU(3, 4, {.layers = 0}), "GRU", "layers");
  CHECK_ERROR(ValueError, nn::GRU(3, 4, {.layers = 2, .dropout = not_a_number}), "GRU", "[0, 1]");
  CHECK_ERROR(ValueError, nn::LSTMCell(3, 4, {.nonlinearity = RnnNonlinearity::relu}), "LSTMCell", "tanh");

  const nn::LSTM layer(3, 4, {.batch_first = true});
  const Tensor x = zeros({2, 5, 3});
  CHECK_ERROR(ShapeError, layer(zeros({2, 5, 4})), "LSTM", "[batch, time, 3]", "[2, 5, 4]");
  CHECK_ERROR(ShapeError, layer(x, {.c = zeros({2, 4})}), "LSTM", "initial c", "[1, 2, 4]");
  CHECK_ERROR(ShapeError, layer(x, {.lengths = ones({5}, int64)}), "LSTM", "lengths", "[2]");
  CHECK_ERROR(IndexError, layer(x, {.lengths = tensor({6, 1})}), "LSTM", "lengths", "is 6");
  CHECK_ERROR(DTypeError, layer(x, {.lengths = ones({2})}), "LSTM", "lengths");
  CHECK_ERROR(DTypeError, layer(x.to(complex64)), "LSTM", "complex64");
  CHECK_ERROR(ValueError, layer(x, {.h = Tensor()}), "LSTM", "undefined");
  CHECK_ERROR(ShapeError, nn::GRUCell(3, 4)(x), "GRUCell", "[batch, 3]");
  CHECK_ERROR(ShapeError, nn::GRUCell(3, 4)(x(0), zeros({4})), "GRUCell", "[5, 4]");

  const RnnWeights weights{zeros({12, 3}), zeros({12, 4})};
  CHECK_ERROR(ShapeError, lstm_sequence(x, weights), "lstm_sequence", "[4 * hidden, hidden]", "[12, 4]");
  CHECK_ERROR(ValueError, gru_sequence(x, weights, {.c = zeros({5, 4})}), "gru_sequence", "only an LSTM");
}
