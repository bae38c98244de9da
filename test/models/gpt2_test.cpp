// The GPT-2 example, on a tiny random model.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "examples/gpt2/tasks.hpp"
#include "examples/gpt2/text.hpp"
#include "test/models/program.hpp"

namespace {

using gpt2::Tokens;

constexpr std::int64_t context = 12, end_of_text = 261;

/// A byte's id is its value. The merges follow, from 256 on.
std::string vocabulary_json() {
  std::string json = "{";
  for (int byte = 0, spare = 256; byte < 256; ++byte) {
    const bool is_shifted = byte <= 32 || (byte >= 127 && byte <= 160) || byte == 173;
    json += fmt::format(R"("\u{:04x}": {}, )", is_shifted ? spare++ : byte, byte);
  }
  return json + R"("bc": 256, "ab": 257, "aa": 258, "Ġab": 259, "Ã©": 260, "<|endoftext|>": 261})";
}

void write_config(const TemporaryDirectory& folder, const std::string& more = "") {
  write_file(folder / "config.json",
             R"({"model_type": "gpt2", "vocab_size": 262, "n_positions": 12, "n_embd": 16, "n_head": 2, )" +
                 more + R"("n_layer": 2, "n_inner": null, "eos_token_id": 261})");
}

void write_tiny_model(const TemporaryDirectory& folder, const std::string& prefix = "transformer.") {
  std::map<std::string, Tensor> state;
  const auto add = [&](const std::string& name, const Shape& shape, double centre = 0) {
    state[prefix + name] = sample(shape, float32, state.size()) * 0.4 + centre;
  };
  const auto add_layer = [&](const std::string& name, const Shape& weight) {
    add(name + ".weight", weight, weight.size() == 1 ? 1 : 0);
    add(name + ".bias", {weight[-1]});
  };
  add("wte.weight", {262, 16});
  add("wpe.weight", {context, 16});
  add_layer("ln_f", {16});
  for (const std::string block : {"h.0.", "h.1."}) {
    add_layer(block + "ln_1", {16});
    add_layer(block + "ln_2", {16});
    add_layer(block + "attn.c_attn", {16, 48});
    add_layer(block + "attn.c_proj", {16, 16});
    add_layer(block + "mlp.c_fc", {16, 64});
    add_layer(block + "mlp.c_proj", {64, 16});
    add(block + "attn.bias", {1, 1, context, context});
    add(block + "attn.masked_bias", {});
  }
  save_safetensors(folder / "model.safetensors", state);
  write_config(folder);
  write_file(folder / "vocab.json", vocabulary_json());
  write_file(folder / "merges.txt", "#version: 0.2\nb c\na b\r\na a\nĠ ab\nÃ ©\n");
}

Tokens generated(const gpt2::Model& model, const Tokens& prompt, const gpt2::GenerateOptions& options) {
  Tokens tokens;
  gpt2::generate(model, prompt, options, [&](std::int64_t id) { tokens.push_back(id); });
  return tokens;
}

Tensor last_logits(const gpt2::Model& model, const Tokens& text) {
  return model.logits(model(expand_dims(from_vector(text), 0))(0, -1));
}

}  // namespace

TEST_CASE("GPT-2's tokenizer merges by rank, within words", "[example][gpt2]") {
  const TemporaryDirectory folder;
  write_tiny_model(folder);
  if (GENERATE(false, true)) {
    write_file(
        folder / "tokenizer.json",
        R"({"pre_tokenizer": {"type": "ByteLevel"}, "added_tokens": [{"id": 261, "content": "<|endoftext|>"}],
                   "model": {"merges": ["b c", "a b", ["a", "a"], "Ġ ab", "Ã ©"], "vocab": )" +
            vocabulary_json() + "}}");
    std::filesystem::remove(folder / "vocab.json");
  }
  const gpt2::Tokenizer tokenizer(folder.path());
  CHECK(tokenizer.encode("").empty());
  CHECK(tokenizer.encode("abc") == Tokens{'a', 256});
  CHECK(tokenizer.encode("aaa  ab") == Tokens{258, 'a', ' ', 259});
  CHECK(tokenizer.encode("é<|endoftext|><|endoftext|>ab<") ==
        Tokens{260, end_of_text, end_of_text, 257, '<'});
  CHECK(tokenizer.encode(std::string(20'001, 'a')).size() == 10'001);

  const std::string text = std::string("\0\x7F", 2) + " abé\r\n\u00AD日本😀<|endoftext|>";
  std::string decoded;
  for (const std::int64_t id : tokenizer.encode(text)) decoded += tokenizer.bytes(id);
  CHECK(decoded == text);
  CHECK_ERROR(std::runtime_error, tokenizer.encode("one\ncaf\xE9\n"), "line 2", "UTF-8");
}

TEST_CASE("GPT-2 cuts text by Unicode's classes", "[example][gpt2]") {
  using Words = std::vector<std::string_view>;
  CHECK(gpt2::split_words("we'll  pay £3½, HE'S\n\n") ==
        Words{"we", "'ll", " ", " pay", " £", "3½", ",", " HE", "'", "S", "\n\n"});
  CHECK(gpt2::split_words("Żółw\u3000\u00A0日本\u180E!") ==
        Words{"Żółw", "\u3000", "\u00A0", "日本", "\u180E!"});
}

TEST_CASE("GPT-2 prints only whole characters", "[example][gpt2]") {
  gpt2::CharacterStream stream;
  CHECK(stream.add("a\xF0\x9F") == "a");
  CHECK(stream.add("\x98").empty());
  CHECK(stream.add("\x80!") == "😀!");
  CHECK(stream.finish().empty());
  // As Python's errors="replace": a cut character, a stray byte, and a surrogate.
  CHECK(stream.add("\xE6\x97z\x80z\xED\xA0\x80\xC3") == "\uFFFDz\uFFFDz\uFFFD\uFFFD\uFFFD");
  CHECK(stream.finish() == "\uFFFD");
}

TEST_CASE("GPT-2's cache changes no score, and moves only when it is full", "[example][gpt2]") {
  const TemporaryDirectory folder;
  write_tiny_model(folder, GENERATE("", "transformer."));
  const gpt2::Model model = gpt2::load_model(folder.path());
  const Tensor ids = reshape(arange(2 * context) * 7, {2, context});
  gpt2::Cache cache;
  std::vector<Tensor> parts;
  std::vector<const void*> places;
  for (const Tensor& part : split(ids, {4, 5, 8, 11}, 1)) {
    parts.push_back(model(part, &cache));
    places.push_back(cache[1].keys.bytes());
  }
  CHECK(near(concat(parts, 1), model(ids), 1e-5));
  // The first 4 tokens make room for 8.
  CHECK(places[1] == places[0]);
  CHECK(places[2] == places[0]);
  CHECK(places[3] != places[0]);
  CHECK(places[4] == places[3]);
}

TEST_CASE("GPT-2 generates past its context, greedily or by drawing", "[example][gpt2]") {
  const TemporaryDirectory folder;
  write_tiny_model(folder);
  gpt2::Model model = gpt2::load_model(folder.path());
  model.config.end_of_text = -1;
  const Tokens prompt = (arange(GENERATE(3, 12, 20)) * 5).to_vector<std::int64_t>();

  Tokens window(prompt.end() - std::min<std::int64_t>(context, std::ssize(prompt)), prompt.end());
  Tokens expected;
  while (expected.size() < 30) {
    expected.push_back(argmax(last_logits(model, window)).item<std::int64_t>());
    window.push_back(expected.back());
    if (std::ssize(window) > context) window.erase(window.begin(), window.end() - context / 2);
  }
  CHECK(generated(model, prompt, {.tokens = 30}) == expected);
  CHECK(generated(model, prompt, {.tokens = 30, .temperature = 5, .top_k = 1}) == expected);
  CHECK(generated(model, prompt, {.tokens = 30, .temperature = 1e-300, .top_k = 0}) == expected);

  random::seed(1);
  std::set<std::int64_t> drawn;
  for (int draw = 0; draw < 40; ++draw)
    drawn.insert(generated(model, {1, 2}, {.tokens = 1, .temperature = 5, .top_k = 3}).at(0));
  const Tokens likeliest = top_k(last_logits(model, {1, 2}), 3).indices.to_vector<std::int64_t>();
  CHECK(drawn == std::set(likeliest.begin(), likeliest.end()));

  model.config.end_of_text = expected[0];
  CHECK(generated(model, prompt, {}).empty());
}

TEST_CASE("The GPT-2 example learns a text, saves the model, and continues the text", "[example][gpt2]") {
  const TemporaryDirectory folder;
  write_tiny_model(folder);
  const std::string line = "né 日 it's. ";
  std::string text;
  for (int i = 0; i < 10; ++i) text += line;
  write_file(folder / "text", "\xEF\xBB\xBF" + text);
  CHECK(mentions(run_model("gpt2", folder,
                           {"fine-tune", ".", "text", "--out", "new/tuned", "--steps", "120",
                            "--learning-rate", "0.01"}),
                 {"130 tokens, in windows of 12", "saved in new/tuned"}));
  CHECK(run_model("gpt2", folder, {"generate", "new/tuned", line, "--tokens", "39"}) ==
        line + line + line + line + "\n");

  const auto drawn = [&](const char* seed) {
    return run_model("gpt2", folder, {"generate", ".", "--temperature", "2", "--seed", seed});
  };
  CHECK_NOTHROW(gpt2::require_utf8(drawn("1")));
  CHECK(drawn("1") == drawn("1"));
  CHECK(drawn("1") != drawn("2"));
}

TEST_CASE("The GPT-2 example says what is wrong with its files", "[example][gpt2]") {
  const TemporaryDirectory folder;
  write_tiny_model(folder);
  const auto error = [&](const std::vector<std::string>& arguments) {
    return run_model("gpt2", folder, arguments, 1);
  };
  write_file(folder / "short", "a");
  CHECK(mentions(error({"fine-tune", ".", "short", "--out", "tuned"}), {"short", "two tokens"}));
  CHECK(mentions(error({"fine-tune", ".", "merges.txt", "--out", "."}), {"--out"}));
  write_config(folder, R"("activation_function": "relu", )");
  CHECK(mentions(error({"generate", "."}), {"config.json", "activation_function", "relu"}));
  write_config(folder);
  std::filesystem::remove(folder / "model.safetensors");
  CHECK(mentions(error({"generate", "."}), {"model.safetensors"}));
  write_file(folder / "merges.txt", "");
  CHECK(mentions(error({"generate", "."}), {"merges.txt"}));
}

TEST_CASE("The GPT-2 example gives the CPU's text on a GPU, and fine-tunes there", "[.cuda]") {
  const TemporaryDirectory folder;
  write_tiny_model(folder);
  write_file(folder / "text", "one, two, three, four, five");
  const auto text_on = [&](const std::string& device) {
    run_model("gpt2", folder,
              {"fine-tune", ".", "text", "--out", device, "--steps", "2", "--device", device});
    return run_model("gpt2", folder, {"generate", device, "one", "--tokens", "12", "--device", device}) +
           run_model("gpt2", folder,
                     {"generate", device, "--tokens", "4", "--temperature", "1", "--device", device});
  };
  CHECK(text_on("cuda") == text_on("cpu"));
}
