// GPT-2, with the member names of transformers' GPT2Model.
#pragma once

#include <cstdint>
#include <filesystem>
#include <reel/reel.hpp>
#include <vector>

namespace gpt2 {

using reel::Tensor;
namespace nn = reel::nn;

struct Config {
  std::int64_t vocabulary, context, width, hidden, heads, layers;
  /// The token that ends a text, or -1.
  std::int64_t end_of_text;
  double epsilon, embedding_dropout, attention_dropout, residual_dropout;
};

/// One layer's keys and values for the tokens so far. Their room doubles when it runs out, so that a new
/// token is nearly always written in place.
struct LayerCache {
  /// [batch, heads, room, width / heads]
  Tensor keys, values;
  std::int64_t length = 0;
};
/// Starts empty.
using Cache = std::vector<LayerCache>;

/// A linear layer whose weight is [in, out].
struct Projection : nn::Module {
  Projection(std::int64_t in, std::int64_t out);
  Tensor operator()(const Tensor& x) const;

  reel::Variable weight, bias;
  REEL_TRACK(weight, bias)
};

struct Attention : nn::Module {
  explicit Attention(const Config& config);
  Tensor operator()(const Tensor& x, LayerCache* cache) const;

  std::int64_t heads, context;
  double dropout;
  Projection c_attn, c_proj;
  REEL_TRACK(c_attn, c_proj)
};

struct Mlp : nn::Module {
  explicit Mlp(const Config& config);
  Tensor operator()(const Tensor& x) const;

  Projection c_fc, c_proj;
  REEL_TRACK(c_fc, c_proj)
};

struct Block : nn::Module {
  explicit Block(const Config& config);
  Tensor operator()(Tensor x, LayerCache* cache) const;

  nn::LayerNorm ln_1, ln_2;
  Attention attn;
  Mlp mlp;
  nn::Dropout drop;
  REEL_TRACK(ln_1, attn, ln_2, mlp, drop)
};

struct Model : nn::Module {
  /// The weights are zeros, until they are loaded.
  explicit Model(const Config& settings);
  /// The hidden states [batch, time, width] for ids [batch, time], which follow the tokens in the cache.
  Tensor operator()(const Tensor& ids, Cache* cache = nullptr) const;
  /// The next token's scores. The output layer is the embedding's table.
  Tensor logits(const Tensor& hidden) const;

  Config config;
  nn::Embedding wte, wpe;
  nn::Dropout drop;
  std::vector<Block> h;
  nn::LayerNorm ln_f;
  REEL_TRACK(wte, wpe, drop, h, ln_f)
};

/// From config.json and model.safetensors, in eval mode.
Model load_model(const std::filesystem::path& folder);
/// Writes the weights to `folder`, with the settings and the tokenizer of the folder `original`.
void save_model(const Model& model, const std::filesystem::path& folder,
                const std::filesystem::path& original);

}  // namespace gpt2
