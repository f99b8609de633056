#pragma once

// Written by derive_coefficients.py. Change that script, not this file.

#include "graph/math/constants.hpp"

namespace weft::math {

namespace float32 {
inline constexpr double ln2_parts[] = {0x1.62e4p-1, 0x1.7f7d1cp-20};
inline constexpr double exp[] = {0x1p+0, 0x1.ffffeep-1, 0x1.fffdbcp-2, 0x1.555d46p-3, 0x1.573d4ap-5, 0x1.0eba4ap-7};
inline constexpr double coth[] = {0x1p+0, 0x1.55551ep-2, -0x1.6aa3ep-6};
inline constexpr double log[] = {-0x1.ffffccp-2, 0x1.555d6cp-2, -0x1.001764p-2, 0x1.961568p-3,
                                 -0x1.4fbad8p-3, 0x1.5a9408p-3, -0x1.3ddebep-3};
inline constexpr double sin[] = {-0x1.55554cp-3, 0x1.110e8cp-7, -0x1.9f62e8p-13, 0x1.5d234p-19};
inline constexpr double pi_parts[] = {0x1.921fb4p+1, 0x1.4442dp-23, 0x1.846988p-47};
inline constexpr double unfused_sin[] = {-0x1.55554ap-3, 0x1.110e8cp-7, -0x1.9f62e8p-13, 0x1.5d0362p-19};
inline constexpr double unfused_pi_parts[] = {0x1.92p+1, 0x1.fb4p-11, 0x1.444p-23, 0x1.68c234p-38};
inline constexpr double tan[] = {0x1.5554d2p-2, 0x1.11307p-3,  0x1.b52f66p-5,
                                 0x1.92e252p-6, 0x1.76c338p-9, 0x1.38aaacp-7};
inline constexpr double erf_odd[] = {0x1p+0,        0x1.855656p-3,  0x1.4ba8b8p-5,
                                     0x1.13f55ep-8, 0x1.b1bebep-13, 0x1.8c72b6p-16};
inline constexpr double erf_even[] = {0x1.c5bf8ap-1, -0x1.9ad8bp-4, 0x1.97d59p-9};
inline constexpr Constants constants{
    .ln2_parts = ln2_parts,
    .ln2_multiple = 0x1.e9p+8,
    .ln2_fraction = 0x1.739566p-10,
    .exp = exp,
    .coth = coth,
    .log = log,
    .sin = sin,
    .pi_parts = pi_parts,
    .sin_limit = 0x1p+17,
    .unfused_sin = unfused_sin,
    .unfused_pi_parts = unfused_pi_parts,
    .unfused_sin_limit = 0x1p+12,
    .tan = tan,
    .erf_odd = erf_odd,
    .erf_even = erf_even,
    .erf_limit = 0x1.fa8p+1,
};
}  // namespace float32

namespace float64 {
inline constexpr double ln2_parts[] = {0x1.62e42fefa3p-1, 0x1.3de6af278ece6p-42};
inline constexpr double exp[] = {0x1p+0,
                                 0x1.0000000000012p+0,
                                 0x1.ffffffffffddap-2,
                                 0x1.555555554d723p-3,
                                 0x1.55555555a2b7bp-5,
                                 0x1.1111112aaf686p-7,
                                 0x1.6c16c08ff8354p-10,
                                 0x1.a01980a177cep-13,
                                 0x1.a01bdff906e11p-16,
                                 0x1.72f434e060e46p-19,
                                 0x1.26ca798f85383p-22};
inline constexpr double coth[] = {0x1p+0,
                                  0x1.555555555553ep-2,
                                  -0x1.6c16c16bebc43p-6,
                                  0x1.1566aaf22adcfp-9,
                                  -0x1.bbd41bf1ae3e9p-13,
                                  0x1.63766db7ec116p-16};
inline constexpr double log[] = {0x1.5555555553961p-1, 0x1.999999a294976p-2, 0x1.24924176e9p-2,
                                 0x1.c72278907e2bcp-3, 0x1.732c15089bdeep-3, 0x1.58785204464bap-3};
inline constexpr double sin[] = {-0x1.5555555555555p-3,  0x1.11111111110c9p-7,   -0x1.a01a01a014eb2p-13,
                                 0x1.71de3a52aa7ccp-19,  -0x1.ae6454d935b44p-26, 0x1.6123ce42cbebep-33,
                                 -0x1.ae43d7f801fb4p-41, 0x1.883b891ab8076p-49};
inline constexpr double pi_parts[] = {0x1.921fb54442d18p+1, 0x1.1a62633145c06p-53, 0x1.c1cd129024e08p-106};
inline constexpr double unfused_sin[] = {-0x1.5555555555555p-3,  0x1.11111111110c9p-7,   -0x1.a01a01a014eb2p-13,
                                         0x1.71de3a52aa7ccp-19,  -0x1.ae6454d935b44p-26, 0x1.6123ce42cbebep-33,
                                         -0x1.ae43d7f801fb4p-41, 0x1.883b891ab8076p-49};
inline constexpr double unfused_pi_parts[] = {0x1.921fb544p+1, 0x1.0b4611a6p-33, 0x1.3198a2ep-68,
                                              0x1.b839a252049c1p-103};
inline constexpr double tan[] = {
    0x1.55555555554f1p-2,   0x1.11111111183a8p-3,  0x1.ba1ba1b462c9fp-5,   0x1.664f49a9e8748p-6,  0x1.226e1233499d6p-7,
    0x1.d6d938f83c053p-9,   0x1.7d5b1f5038946p-10, 0x1.37fc7d9eeb113p-11,  0x1.d25a72f2f21e7p-13, 0x1.1e5601ea62abap-13,
    -0x1.bae8e3fc1901fp-16, 0x1.773d03dbd132ep-14, -0x1.7880223662f0cp-15, 0x1.5e0ca6201c175p-16};
inline constexpr double erf_odd[] = {0x1p+0,
                                     0x1.21b1ce6134625p-1,
                                     0x1.98788662626c9p-3,
                                     0x1.7b3a553cc9d5ap-5,
                                     0x1.0a227f8cca7e6p-7,
                                     0x1.12dea117a2977p-10,
                                     0x1.c3facd3144ac5p-14,
                                     0x1.1e2560caaa874p-17,
                                     0x1.30ed58eb528c8p-21,
                                     0x1.078dbdccddc63p-25,
                                     0x1.4f0f79a357c32p-30,
                                     0x1.10a537314ecccp-34,
                                     0x1.72bf316553b3p-41,
                                     0x1.24b54c4bcfbe8p-44};
inline constexpr double erf_even[] = {0x1.c5bf891b4ef6bp-1,  0x1.dc7a4f6d2d489p-3,   0x1.6043e12bad965p-5,
                                      0x1.8073f67b84f7ap-10, -0x1.2efd5412b1defp-16, -0x1.6d43bafdbd0d5p-15,
                                      0x1.d7decfb0ea2e8p-19, -0x1.fa263e527d106p-24, 0x1.0486589d5f946p-29,
                                      -0x1.abea0783c8329p-37};
inline constexpr Constants constants{
    .ln2_parts = ln2_parts,
    .ln2_multiple = 0x1.916p+11,
    .ln2_fraction = 0x1.c4b46b639882bp-13,
    .exp = exp,
    .coth = coth,
    .log = log,
    .sin = sin,
    .pi_parts = pi_parts,
    .sin_limit = 0x1p+40,
    .unfused_sin = unfused_sin,
    .unfused_pi_parts = unfused_pi_parts,
    .unfused_sin_limit = 0x1p+20,
    .tan = tan,
    .erf_odd = erf_odd,
    .erf_even = erf_even,
    .erf_limit = 0x1.7cp+2,
};
}  // namespace float64

namespace portable_float32 {
inline constexpr double log[] = {-0x1.fffff8p-2, 0x1.55555p-2,   -0x1.000432p-2, 0x1.99a41ap-3, -0x1.5425c4p-3,
                                 0x1.226dfcp-3,  -0x1.0f3fa6p-3, 0x1.0860ccp-3,  -0x1.384722p-4};
inline constexpr double log1p[] = {-0x1p-1,       0x1.5555a6p-2,  -0x1.00004ep-2, 0x1.9968fp-3,  -0x1.54eb58p-3,
                                   0x1.28853ap-3, -0x1.0db554p-3, 0x1.ad3fcep-4,  -0x1.7219f6p-5};
inline constexpr double log2_ratio[] = {0x1.ec709ep-1, 0x1.2776e8p-1, 0x1.a5cadap-2, 0x1.590202p-2};
inline constexpr double expm1[] = {0x1p-1, 0x1.555552p-3, 0x1.55549p-5, 0x1.111492p-7, 0x1.6dbabp-10, 0x1.9d8b3ep-13};
inline constexpr double exp2[] = {0x1p+0,        0x1.62e43p-1,   0x1.ebfbd6p-3, 0x1.c6af74p-5,
                                  0x1.3b31d8p-7, 0x1.5f0cbap-10, 0x1.3eeb5ap-13};
inline constexpr double asin[] = {0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b7p-5, 0x1.8c4182p-6, 0x1.59597ap-5};
inline constexpr double atan[] = {-0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230ab2p-3, 0x1.b4dffep-4,
                                  -0x1.355464p-4, 0x1.61f8bcp-5, -0x1.0c262ap-6, 0x1.7ec704p-9};
inline constexpr SingleConstants constants{
    .log = log,
    .log1p = log1p,
    .log2_ratio = log2_ratio,
    .expm1 = expm1,
    .exp2 = exp2,
    .asin = asin,
    .atan = atan,
};
}  // namespace portable_float32

}  // namespace weft::math
