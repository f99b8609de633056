#include "runtime/profile/page_roofline.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "runtime/profile/escape.hpp"
#include "runtime/profile/format.hpp"

namespace weft::profile {
namespace {

constexpr double left = 52, right = 570, top = 8, bottom = 290;

/// A logarithmic axis, from one pixel to another, that grows to hold what is plotted.
struct Axis {
  double first_pixel, last_pixel;
  double low = HUGE_VAL, high = -HUGE_VAL;  ///< Powers of ten.

  void include(double value) {
    constexpr double margin = 0.3;
    low = std::min(low, std::log10(value) - margin);
    high = std::max(high, std::log10(value) + margin);
  }
  [[nodiscard]] double pixel(double value) const {
    return std::lerp(first_pixel, last_pixel, (std::log10(value) - low) / (high - low));
  }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (auto power = static_cast<int>(std::floor(low)); power <= high; ++power) {
      if (power >= low) values.push_back(std::pow(10.0, power));
      const double between = power + std::log10(3.0);
      if (high - low < 4 && between >= low && between <= high) values.push_back(3 * std::pow(10.0, power));
    }
    return values;
  }
};

struct Spot {
  double x, y;
};

std::string line(std::string_view style, Spot from, Spot to) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, from.x, from.y, to.x, to.y);
}

std::string label(std::string_view style, Spot at, std::string_view text) {
  return fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)", style, at.x, at.y, text);
}

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += line("grid", {x.pixel(tick), top}, {x.pixel(tick), bottom});
    svg += label("tick", {x.pixel(tick), bottom + 12}, fmt::format("{:g}", tick));
  }
  for (const double tick : y.ticks()) {
    svg += line("grid", {left, y.pixel(tick)}, {right, y.pixel(tick)});
    svg += label("tick end", {left - 5, y.pixel(tick)}, fmt::format("{:g}", tick));
  }
  svg += line("axis", {left, top}, {left, bottom});
  svg += line("axis", {left, bottom}, {right, bottom});
  svg += label("tick", {(left + right) / 2, bottom + 30}, "floating-point operations per byte");
  svg += fmt::format(R"svg(<text class="tick" transform="translate(8 {}) rotate(-90)">GFLOP/s</text>)svg",
                     (top + bottom) / 2);
  return svg;
}

/// The nearest free place for a number, along a spiral. In a crowd there is none, and the point has only its tooltip.
std::optional<Spot> place_number(Spot point, const std::vector<Spot>& taken) {
  constexpr double width = 22, height = 15, golden_angle = 2.4;
  for (int step = 0; step < 24; ++step) {
    const double distance = step == 0 ? 0 : 20 + step;
    const Spot spot{point.x + distance * std::cos(golden_angle * step),
                    point.y + distance * std::sin(golden_angle * step)};
    const auto is_near = [&](Spot other) {
      return std::abs(other.x - spot.x) < width && std::abs(other.y - spot.y) < height;
    };
    const bool is_inside = spot.x > left && spot.x < right && spot.y > top && spot.y < bottom;
    if (is_inside && std::ranges::none_of(taken, is_near)) return spot;
  }
  return std::nullopt;
}

std::string points(const Report& report, const std::vector<const ProfileRow*>& rows, const Axis& x, const Axis& y) {
  std::string discs;
  std::string numbers;  // Over all the discs.
  std::vector<Spot> taken;
  for (const ProfileRow* row : rows) {
    const auto number = row - report.rows.data() + 1;
    const Spot point{x.pixel(row->flops / row->bytes), y.pixel(row->gigaflops)};
    const double radius = 8 + 9 * std::sqrt(row->total_seconds / report.rows[0].total_seconds);
    const std::string link =
        fmt::format(R"(<a href="#k{}"><title>{}: {}</title>)", number, escape_html(format_place(row->file, row->line)),
                    escape_html(format_kernel(*row)));
    discs += fmt::format(R"({}<circle class="b{}" cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/></a>)", link,
                         static_cast<int>(row->bottleneck), point.x, point.y, radius);
    if (const std::optional<Spot> spot = place_number(point, taken)) {
      taken.push_back(*spot);
      discs += line("axis", point, *spot);
      numbers += fmt::format("{}{}</a>\n", link, label("number", *spot, fmt::to_string(number)));
    }
  }
  return discs + numbers;
}

}  // namespace

std::string roofline_of(const Report& report, bool is_threaded) {
  const MachineLimits& limits = report.limits;
  const double peak = is_threaded ? limits.threaded_gigaflops : limits.gigaflops;
  const auto bandwidth = [&](const MachineLimits::Level& level) {
    return is_threaded ? level.threaded_gigabytes_per_second : level.gigabytes_per_second;
  };
  Axis x{left, right};
  Axis y{bottom, top};
  std::vector<const ProfileRow*> rows;
  for (const ProfileRow& row : report.rows) {
    if (!row.device.is_cpu() || (row.threads > 1) != is_threaded || !std::isnormal(row.gigaflops) || row.bytes <= 0)
      continue;
    rows.push_back(&row);
    x.include(row.flops / row.bytes);
    y.include(row.gigaflops);
  }
  if (rows.empty()) return {};
  for (const MachineLimits::Level& level : limits.levels) x.include(peak / bandwidth(level));
  const double least_intensity = std::pow(10.0, x.low);
  for (const MachineLimits::Level& level : limits.levels) y.include(least_intensity * bandwidth(level));
  y.include(peak);

  // The roofs are named in a key, as those of two levels may all but coincide.
  std::string svg = grid(x, y);
  std::string key;
  double first_ridge = right;
  for (int number = 0; const MachineLimits::Level& level : limits.levels) {
    const std::string style = fmt::format("roof m{}", number++);
    const Spot ridge{x.pixel(peak / bandwidth(level)), y.pixel(peak)};
    first_ridge = std::min(first_ridge, ridge.x);
    svg += line(style, {left, y.pixel(least_intensity * bandwidth(level))}, ridge);
    key += fmt::format(R"(<span><i class="{}"></i>{} {:.0f} GB/s</span> )", style, level.name, bandwidth(level));
  }
  svg += line("roof", {first_ridge, y.pixel(peak)}, {right, y.pixel(peak)});
  return fmt::format(R"(<figure><h2>Roofline on {}</h2><svg viewBox="0 0 580 330">{}{}</svg>)"
                     R"(<figcaption>{}<span><i class="roof"></i>float {:.0f} GFLOP/s</span></figcaption></figure>)",
                     is_threaded ? fmt::format("{} threads", limits.threads) : "1 thread", svg,
                     points(report, rows, x, y), key, peak);
}

}  // namespace weft::profile
