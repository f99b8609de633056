#include "digits.hpp"

#include <stdexcept>

#include <fmt/format.h>

#include "network.hpp"

namespace train {
namespace {

using namespace weft;

constexpr std::int64_t held_out_period = 5;

Digits read_checked(const std::string& path) {
  const auto require = [&](bool is_met, const std::string& rule) {
    if (!is_met) throw std::runtime_error(fmt::format("'{}': {}", path, rule));
  };
  const AnyTensor images = load(path, "images"), labels = load(path, "labels");
  require(
      images.ndim() == 2 && images.shape(0) >= 2 && images.shape(1) == pixel_count,
      fmt::format("the images must be two or more rows of {} pixels, not {}", pixel_count, to_string(images.shape())));
  require(labels.ndim() == 1 && labels.size() == images.shape(0),
          fmt::format("there must be a label for each of the {} images, not {}", images.shape(0),
                      to_string(labels.shape())));
  require(!is_complex(images.dtype()), fmt::format("the pixels must be real, not {}", name_of(images.dtype())));
  require(is_integer(labels.dtype()), fmt::format("the labels must be integers, not {}", name_of(labels.dtype())));

  Digits digits{images, labels};
  require(item(all((digits.images >= 0) & (digits.images <= 1))), "the pixels must be from 0 to 1");
  require(item(all((digits.labels >= 0) & (digits.labels < class_count))),
          fmt::format("the labels must be from 0 to {}", class_count - 1));
  return digits;
}

}  // namespace

Split load_digits(const std::string& path, Device device) {
  const Digits digits = read_checked(path);
  const auto rows_where = [&](const Tensor<bool>& mask) {
    return Digits{digits.images(mask).to(device), digits.labels(mask).to(device)};
  };
  const Tensor is_held_out = arange(digits.labels.size()) % held_out_period == 0;
  return {.training = rows_where(~is_held_out), .held_out = rows_where(is_held_out)};
}

}  // namespace train
