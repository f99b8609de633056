"""Ordinary code beside a reference that does the same work, or more. cliffs/ has the probes."""

from report import each_within, milliseconds, table
from section import Parts, Run

SECONDS = 0.1  # For each repetition.
# What is timed, what it is timed beside, and the most that their ratio should be.
CLIFFS = {
    "blur_of_any_size": ("a blur compiled for any size", "for this size", 1.3),
    "convolution_of_any_batch": ("a convolution compiled for any batch", "for this batch", 1.3),
    "blur_for_a_named_target": ("a blur for a named target, and so for 8 cores", "for this CPU", 1.3),
    "whole_power": ("`pow(x, 4)`", "two squares", 1.5),
    "scattered_contraction": ("`tensordot` over every other axis", "a copy and `matmul`", 1.3),
    "row_of_a_product": ("a row of a product", "the row's own product", 1.5),
    "gather_from_a_product": ("three gathered rows of a product", "their own product", 1.5),
    "reflected_border": ("a reflected border", "a constant one", 2),
    "short_median": ("the median of 3 by 3 bytes", "their maximum", 8),
    "search_in_a_column": ("a search in a column", "in a vector", 3),
    "many_draws": ("5,000 draws from one distribution", "its inverse", 3),
    "early_any": ("`any` that is true early", "never true", 0.1),
    "sparse_masked_write": ("a masked write of a few elements", "adding to all", 0.5),
    "convolution_channels_first": ("a convolution with the channels first", "the equal `matmul`", 1.1),
    "convolution_channels_last": ("the same with the channels last", "the equal `matmul`", 1.1),
    "four_bit_weights": ("4-bit blocks times a vector", "`bfloat16`", 0.8),
    "two_rows": ("two rows times `bfloat16`", "one row", 1.3),
    "byte_product": ("a product of `int8`", "of `float`", 0.75),
    "causal_attention": ("causal attention", "with no mask", 0.7),
    "growing_slices": ("statements on growing slices", "on whole ones", 1),
    "triangular_dots": ("short dots over a triangle", "a plain loop", 8),
    "single_elements": ("`a(i, j)`", "pointers", 2.5),
    "small_stencil_on_threads": ("a 200 by 200 stencil on two threads", "on one", 1),
}


def section(run: Run) -> Parts:
    rows, shares = [], {}
    for name, (what, reference, limit) in CLIFFS.items():
        if run.chooses(f"cliff_{name}"):
            row = run.weft.ask(f"cliff_{name}", 0 if run.is_check else SECONDS * run.repetitions)
            ratio = row["seconds"] / row["reference_seconds"]
            shares[name] = ratio / limit
            rows.append([f"{what} / {reference}", milliseconds(row["seconds"]), f"{ratio:.2f}", f"{limit:g}"])
    if rows:
        yield table(["code / reference", "ms", "ratio", "limit"], rows)
    yield from each_within("each cliff's ratio over its limit", shares, 1, is_upper=True)
