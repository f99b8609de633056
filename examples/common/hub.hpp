#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace examples {

/// The folder of a Hugging Face model, such as "openai-community/gpt2", in the user's cache folder. Files that it lacks
/// are fetched first, with curl, from the hub or from the mirror that HF_ENDPOINT names.
std::filesystem::path fetch_model(std::string_view name, std::initializer_list<const char*> files);

}  // namespace examples
