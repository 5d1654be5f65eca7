// generate MODEL.so VOCABULARY PROMPT COUNT [DEVICE]
//
// Continues a text with GPT-2, greedily. One run takes the whole prompt, and
// each later one a token. The cache of keys and values stays on the device and
// is updated in place.

#include "hloc/hloc.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <regex>
#include <unordered_map>

namespace {
class Vocabulary {
public:
  explicit Vocabulary(const char *path) {
    std::ifstream file(path, std::ios::binary);
    for (int length = file.get(); file; length = file.get()) {
      std::string &token = tokens.emplace_back(length, '\0');
      file.read(token.data(), length);
      numbers[token] = int32_t(tokens.size() - 1);
    }
  }

  /// Every byte above ASCII counts as a letter.
  std::vector<int32_t> encode(const std::string &text) const {
    const std::regex word(
        R"('(s|t|re|ve|m|ll|d)| ?([a-zA-Z]|[^\x01-\x7f])+| ?[0-9]+| ?[!-/:-@\[-`{-~]+|\s+(?!\S)|\s+|.)");
    std::vector<int32_t> encoded;
    for (std::sregex_iterator match(text.begin(), text.end(), word), end;
         match != end; ++match)
      for (const std::string &piece : split(match->str()))
        encoded.push_back(find(piece));
    return encoded;
  }

  std::vector<std::string> tokens;

private:
  int32_t find(const std::string &token) const {
    auto found = numbers.find(token);
    return found == numbers.end() ? INT32_MAX : found->second;
  }

  /// Byte-pair encoding: tokens are numbered in the order that they merge.
  std::vector<std::string> split(const std::string &word) const {
    std::vector<std::string> pieces;
    for (char byte : word)
      pieces.emplace_back(1, byte);
    while (true) {
      std::pair<int32_t, size_t> best = {INT32_MAX, 0};
      for (size_t i = 1; i < pieces.size(); ++i)
        best = std::min(best, {find(pieces[i - 1] + pieces[i]), i});
      if (best.first == INT32_MAX)
        return pieces;
      pieces[best.second - 1] += pieces[best.second];
      pieces.erase(pieces.begin() + best.second);
    }
  }

  std::unordered_map<std::string, int32_t> numbers;
};

int fail(const char *message) {
  std::fprintf(stderr, "generate: %s\n", message);
  return 1;
}
} // namespace

int main(int argc, char **argv) {
  if (argc < 5)
    return fail("usage: generate MODEL.so VOCABULARY PROMPT COUNT [DEVICE]");
  auto model = hloc::Model::load(argv[1]);
  if (!model)
    return fail(model.error().message());
  auto session = hloc::Session::create(*model, argc > 5 ? argv[5] : "cpu");
  if (!session)
    return fail(session.error().message());
  Vocabulary vocabulary(argv[2]);
  if (vocabulary.tokens.empty() || model->inputs().size() != 3)
    return fail("give the model and the vocabulary that export_gpt2.py wrote");

  // With room for the largest batch, it is not copied.
  hloc_tensor_info cacheInfo = model->inputs()[2];
  auto cache = session->allocate(cacheInfo.size);
  if (!cache)
    return fail(cache.error().message());
  if (auto status = cache->write(std::vector<char>(cacheInfo.size).data());
      !status.ok())
    return fail(status.message());

  std::vector<int32_t> text = vocabulary.encode(argv[3]);
  int64_t length = int64_t(text.size()) + std::strtol(argv[4], nullptr, 10);
  if (text.empty() || length > cacheInfo.dims[4])
    return fail("the prompt is empty, or the text would not fit in the cache");
  std::printf("%s", argv[3]);
  std::vector<float> logits(vocabulary.tokens.size());
  std::vector<int64_t> cacheShape(cacheInfo.dims,
                                  cacheInfo.dims + cacheInfo.rank);
  cacheShape[0] = 1;
  for (int32_t position = 0; int64_t(text.size()) < length;) {
    size_t count = text.size() - position;
    hloc::Status status = session->run(
        {hloc::shaped(hloc::input(&text[position], count), {1, int64_t(count)}),
         hloc::input(&position, 1), hloc::shaped(cache->buffer(), cacheShape)},
        {hloc::output(logits), cache->buffer()});
    if (!status.ok())
      return fail(status.message());
    position += int32_t(count);
    text.push_back(int32_t(std::max_element(logits.begin(), logits.end()) -
                           logits.begin()));
    std::printf("%s", vocabulary.tokens[text.back()].c_str());
    std::fflush(stdout);
  }
  std::printf("\n");
}
