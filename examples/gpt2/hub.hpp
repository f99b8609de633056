#pragma once

#include <filesystem>

namespace gpt2 {

/// The folder of openai-community/gpt2 in the user's cache folder. Files that it lacks are fetched first, with curl,
/// from the Hugging Face hub or from the mirror that HF_ENDPOINT names.
std::filesystem::path fetch_model();

}  // namespace gpt2
