#include "model.hpp"

#include <algorithm>
#include <utility>

using namespace reel;

namespace gpt2 {

Projection::Projection(std::int64_t in, std::int64_t out) : weight(zeros({in, out})), bias(zeros({out})) {}

Tensor Projection::operator()(const Tensor& x) const { return matmul(x, weight) + bias; }

Attention::Attention(const Config& config)
    : heads(config.heads),
      context(config.context),
      dropout(config.attention_dropout),
      c_attn(config.width, 3 * config.width),
      c_proj(config.width, config.width) {}

Tensor Attention::operator()(const Tensor& x, LayerCache* cache) const {
  const std::int64_t batch = x.shape(0);
  const std::int64_t time = x.shape(1);
  // Queries, keys and values, each [batch, heads, time, width / heads].
  std::vector<Tensor> parts =
      unstack(transpose(reshape(c_attn(x), {batch, time, 3, heads, -1}), {2, 0, 3, 1, 4}));
  if (cache != nullptr) {
    const std::int64_t end = cache->length + time;
    const auto append = [&](Tensor& kept, const Tensor& added) {
      if (!kept.defined() || kept.shape(2) < end) {
        Tensor room = zeros({batch, heads, std::min(2 * end, context), added.shape(3)}, added.dtype());
        room = room.to(x.device());
        kept =
            kept.defined() ? index_set(std::move(room), {colon, colon, Slice(0, kept.shape(2))}, kept) : room;
      }
      kept = index_set(std::move(kept), {colon, colon, Slice(cache->length, end)}, added);
      return kept(colon, colon, Slice(0, end));
    };
    parts[1] = append(cache->keys, parts[1]);
    parts[2] = append(cache->values, parts[2]);
    cache->length = end;
  }
  const Tensor mixed = scaled_dot_product_attention(
      parts[0], parts[1], parts[2],
      {.causal = true, .alignment = CausalAlignment::last_key, .dropout = is_training() ? dropout : 0});
  return c_proj(reshape(swapaxes(mixed, 1, 2), x.shape()));
}

Mlp::Mlp(const Config& config) : c_fc(config.width, config.hidden), c_proj(config.hidden, config.width) {}

Tensor Mlp::operator()(const Tensor& x) const { return c_proj(gelu_tanh(c_fc(x))); }

Block::Block(const Config& config)
    : ln_1(config.width, {.epsilon = config.epsilon}),
      ln_2(config.width, {.epsilon = config.epsilon}),
      attn(config),
      mlp(config),
      drop(config.residual_dropout) {}

Tensor Block::operator()(Tensor x, LayerCache* cache) const {
  x += drop(attn(ln_1(x), cache));
  return x + drop(mlp(ln_2(x)));
}

Model::Model(const Config& settings)
    : config(settings),
      wte(Variable(zeros({config.vocabulary, config.width}))),
      wpe(Variable(zeros({config.context, config.width})), {.sparse = false}),
      drop(config.embedding_dropout),
      ln_f(config.width, {.epsilon = config.epsilon}) {
  for (std::int64_t layer = 0; layer < config.layers; ++layer) h.emplace_back(config);
}

Tensor Model::operator()(const Tensor& ids, Cache* cache) const {
  if (cache != nullptr) cache->resize(h.size());
  const std::int64_t start = cache != nullptr ? cache->front().length : 0;
  Tensor x = drop(wte(ids) + wpe(arange(start, start + ids.shape(1)).to(ids.device())));
  for (std::size_t layer = 0; layer < h.size(); ++layer)
    x = h[layer](std::move(x), cache != nullptr ? &(*cache)[layer] : nullptr);
  return ln_f(x);
}

Tensor Model::logits(const Tensor& hidden) const { return linear(hidden, wte.weight); }

}  // namespace gpt2
