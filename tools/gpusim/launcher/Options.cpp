#include "tools/gpusim/launcher/Options.h"

#include "tools/gpusim/core/Text.h"

namespace hloc::gpusim {
namespace {

struct NumberOption {
  std::string_view name;
  uint64_t Settings::*field;
  uint64_t minimum;
  uint64_t maximum;
};

constexpr NumberOption kNumberOptions[] = {
    {"--gpus", &Settings::gpus, 0, kMaxGpus},
    {"--seed", &Settings::seed, 0, UINT64_MAX},
    {"--memory", &Settings::memoryBytes, 0, UINT64_MAX},
    {"--sm", &Settings::sm, 50, 999},
    {"--cuda", &Settings::cuda, 12, 13},
    {"--cudnn-version", &Settings::cudnnVersion, 90000, 99999},
    {"--nccl-timeout", &Settings::ncclTimeoutMs, 1, UINT32_MAX},
};

/// These return what is wrong, or nothing.
std::string setNumber(const NumberOption &option, std::string_view text,
                      Settings &settings) {
  uint64_t &value = settings.*option.field;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && value >= option.minimum &&
      value <= option.maximum)
    return {};
  return concat(option.name, " takes a whole number from ", option.minimum,
                " to ", option.maximum, ", not '", text, "'");
}

std::string removeLibrary(std::string_view library, Options &options) {
  std::string choices;
  for (auto [name, soname, olderSoname, olderFile] : kStandIns) {
    if (library == name || library == soname) {
      options.missingLibraries.emplace_back(name);
      return {};
    }
    choices += concat(choices.empty() ? "" : ", ", name);
  }
  return concat("--without takes one of ", choices, ", not '", library, "'");
}

std::string setOption(std::string_view name, std::string_view value,
                      Options &options) {
  for (const NumberOption &option : kNumberOptions)
    if (name == option.name)
      return setNumber(option, value, options.settings);
  if (name == "--without")
    return removeLibrary(value, options);
  if (name == "--bad-engine") {
    options.settings.badEngine =
        value == "overrun" ? BadEngine::Overruns : BadEngine::Errs;
    return value == "overrun" || value == "wrong"
               ? ""
               : "--bad-engine takes overrun or wrong";
  }
  if (name != "--stats")
    return concat("unknown option '", name, "'");
  options.statsPath = value;
  return value.empty() ? "--stats takes a file name" : "";
}

} // namespace

const char *getUsage() {
  return R"(usage: hloc-gpusim [OPTION]... COMMAND...

Runs COMMAND on simulated GPUs, and fails if it misuses them.

  --gpus N           how many GPUs there are (default 1)
  --seed N           varies whatever hardware may vary (default 0)
  --stats FILE       writes launches, library calls and GPUs used as JSON
  --memory BYTES     each GPU's memory (default 80 GiB)
  --sm N             the compute capability, without its dot (default 90)
  --cuda 12          has the driver and the libraries of CUDA 12.0, not 13
  --cudnn-version N  makes cuDNN claim that version (90100 for 9.1)
  --without LIBRARY  makes one of cuda, cublas, cublasLt, cudnn, cufft,
                     cusolver and nccl fail to load
  --nccl-timeout MS  how long NCCL waits for an idle rank (default 300000)
  --no-algorithm     makes cuBLASLt and cuDNN offer no algorithm
  --no-conditionals  makes the driver refuse conditional graph nodes
  --bad-engine KIND  makes cuDNN's first plan for each graph write past its
                     workspace (overrun) or give a wrong result (wrong)
  --no-ptxas         skips checking PTX with NVIDIA's ptxas
  --help, --version
)";
}

std::optional<Options> parseOptions(std::span<char *> arguments,
                                    std::string &error) {
  Options options;
  size_t next = 0;
  while (next < arguments.size() && arguments[next][0] == '-' &&
         error.empty()) {
    std::string_view word = arguments[next++];
    if (word == "--")
      break;
    if (word == "--help" || word == "-h")
      options.wantsHelp = true;
    else if (word == "--version")
      options.wantsVersion = true;
    else if (word == "--no-algorithm")
      options.settings.noAlgorithm = true;
    else if (word == "--no-conditionals")
      options.settings.noConditionals = true;
    else if (word == "--no-ptxas")
      options.usesPtxas = false;
    else if (size_t equals = word.find('='); equals != std::string_view::npos)
      error =
          setOption(word.substr(0, equals), word.substr(equals + 1), options);
    else
      error = setOption(word, next < arguments.size() ? arguments[next++] : "",
                        options);
  }
  if (error.empty() && next == arguments.size() && !options.wantsHelp &&
      !options.wantsVersion)
    error = "no command to run";
  if (!error.empty())
    return std::nullopt;
  options.command.assign(arguments.begin() + next, arguments.end());
  options.command.push_back(nullptr);
  return options;
}

} // namespace hloc::gpusim
