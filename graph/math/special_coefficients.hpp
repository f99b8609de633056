#pragma once

// Written by derive_special.py. Change that script, not this file.

namespace weft::math::special {

namespace float32 {
inline constexpr double cbrt[] = {0x1.964402p+0,  0x1.0d57ccp-3,   -0x1.4e7d1p-7,
                                  0x1.cab798p-10, -0x1.e876fep-12, 0x1.da65acp-15};
inline constexpr double erfc[] = {0x1.40c522p+0,  -0x1.15c086p-3,  -0x1.85a198p-5, 0x1.098372p-3,
                                  -0x1.e8891ap-4, 0x1.17ca22p-4,   -0x1.85bdp-6,   0x1.4a680cp-9,
                                  0x1.fd5ee8p-10, -0x1.7ee5a4p-11, -0x1.5a524p-13, 0x1.5f542ap-15};
inline constexpr double erfinv_middle[] = {0x1.60912ep+0,  0x1.ff8666p-3,  -0x1.01f796p-9,  -0x1.bb9694p-10,
                                           0x1.c4cfap-13,  0x1.fda45cp-18, -0x1.462e6ep-18, 0x1.4a9ebap-22,
                                           0x1.18d1a6p-24, -0x1.5f842cp-27};
inline constexpr double erfinv_tail[] = {0x1.6a9efcp+1,   0x1.006dcap+0,  0x1.35872p-7,   -0x1.f4f244p-8,
                                         0x1.742ecep-8,   -0x1.d26866p-9, 0x1.8bfc08p-10, -0x1.3c89bep-13,
                                         -0x1.61c53cp-12, 0x1.ba681ap-13, 0x1.ac1944p-18, -0x1.019cbcp-15};
}  // namespace float32

namespace float64 {
inline constexpr double cbrt[] = {0x1.964402563721bp+0,  0x1.0d57cb1849773p-3,  -0x1.4e7d0f3786629p-7,
                                  0x1.cab7984471462p-10, -0x1.e876fecc7ed2p-12, 0x1.da65ac9237f24p-15};
inline constexpr double erfc[] = {
    0x1.40c522d7e4987p+0,  -0x1.15c084bb9e8efp-3,  -0x1.85a15c58aa722p-5,  0x1.098366a5b44f7p-3,
    -0x1.e88b803a46b32p-4, 0x1.17ca2877f9d8bp-4,   -0x1.8574c40cb92cdp-6,  0x1.4b884e2ff996bp-9,
    0x1.ef1bddf839cd2p-10, -0x1.98db4ddd990b6p-11, -0x1.b912c1d9a5b2cp-14, 0x1.0659e72e395d3p-13,
    0x1.4c39d77d45f0cp-18, -0x1.513157cadee05p-16, -0x1.8a269dfcd9e84p-21, 0x1.d13856e5fda2ap-19,
    0x1.8343d6e4556dcp-22, -0x1.452916e93b4e1p-21, -0x1.3575c2d12b3dp-23,  0x1.81947175f250dp-24,
    0x1.61584931e90ddp-25, -0x1.8b957d408382ap-28, -0x1.bc7785e1863d7p-28, -0x1.255db655530c7p-30};
inline constexpr double erfinv_middle[] = {
    0x1.60912d150286bp+0,   0x1.ff8666bb1460ep-3,   -0x1.01f7f04aa46cbp-9,  -0x1.bb9627a1f1287p-10,
    0x1.c4dab7c61eda7p-13,  0x1.fcca0b2cf08aap-18,  -0x1.471ec4e2577d1p-18, 0x1.545098f48d5a2p-22,
    0x1.289ea61ec42fdp-24,  -0x1.bb1ad952ba59fp-27, -0x1.19d91a53e55f9p-32, 0x1.432b9fd0a39f7p-32,
    -0x1.7577c5535763cp-36, -0x1.30d8998cfe818p-38, 0x1.daf2f107bd8d7p-41,  0x1.3a8e5c9c116c3p-46,
    -0x1.5cc1fcbe69d6cp-46, 0x1.659029e088ce3p-50,  0x1.2a7688d08b062p-52,  -0x1.437f86181f3a5p-55};
inline constexpr double erfinv_tail[] = {
    0x1.6a9efbd66eae6p+1,   0x1.006dca7a9c22ap+0,   0x1.3582c8114bf3bp-7,   -0x1.f4f1c6f0c1199p-8,
    0x1.7495888eb4784p-8,   -0x1.d2754fd1f3109p-9,  0x1.84f3ed675ea77p-10,  -0x1.384310086b325p-13,
    -0x1.28e09f6138a6p-12,  0x1.aeffe5514d238p-13,  -0x1.85bd671f563d3p-15, -0x1.7fbfc88e51f9bp-16,
    0x1.7002373f0254p-16,   -0x1.8f19b1a62c7edp-18, -0x1.bbc7465d6e23bp-20, 0x1.0c20d06cf704ep-19,
    -0x1.5934cec4d1d11p-21, -0x1.40d7516e6413ep-24, 0x1.63af5adfa37c9p-23,  -0x1.2dcad4fa2cb62p-24,
    0x1.3cbf50472af29p-33,  0x1.02efc16df9d0bp-26,  -0x1.9f1fc9e0a8ab1p-28, -0x1.1695fbf6facd9p-31,
    0x1.d74aaaea19973p-31,  -0x1.417e81f5125b3p-33};
inline constexpr double erfinv_far[] = {
    0x1.3664ddd1ad7fbp+2,  0x1.02a30d1fba10bp+0,   -0x1.22ea5df1cb7b5p-13, -0x1.c2f36aa151704p-13,
    0x1.3ebf4efb0c842p-14, -0x1.4a34904967f5dp-16, 0x1.2fbcfd8a29235p-18,  -0x1.0a9031119a9dbp-20,
    0x1.ebe31e8f92075p-23, -0x1.22390bea9302bp-24, 0x1.f289002890e0ap-26,  -0x1.055e3c26f47d7p-26,
    0x1.0cc08a050515dp-27, -0x1.e5b9e1629d62bp-29, 0x1.69a0199fa9d7bp-30,  -0x1.a2c3e372a4c04p-32,
    0x1.3330e3808e60ap-34, 0x1.0476f7fb20a6cp-36,  -0x1.680510eb4705ep-36, 0x1.9c53c7bd2a891p-38};
inline constexpr double sinc[] = {-0x1.a51a6625307d3p+0, 0x1.9f9cb402bc45dp-1,  -0x1.86a8e4720c749p-3,
                                  0x1.ac6805cdf308ap-6,  -0x1.33816a0620ac5p-9, 0x1.3746c57917ca7p-13,
                                  -0x1.d3f28cd7ed53p-18, 0x1.080d6f89e0a7bp-22};
inline constexpr double lgamma_small[] = {
    0x1.0a2b23f3bab73p+1,  -0x1.a0634ea07857cp-6, 0x1.6b7b32ce6285dp-1,  -0x1.0fcc8b2bd0924p-5, 0x1.c195b7773dbbp-2,
    -0x1.12f9f26888bb8p-5, 0x1.48fc4d2ed0cc2p-2,  -0x1.02e08a1ea489bp-5, 0x1.0474490e41e19p-2,  -0x1.dc045f29ecb21p-6,
    0x1.afc3ec7c6968ep-3,  -0x1.b323b29eb0458p-6, 0x1.70e84cb2259f5p-3,  -0x1.8d6c1f73d42c5p-6, 0x1.4236e82b2afbfp-3,
    -0x1.774ad532f07eep-6, 0x1.1d03aa777e801p-3,  -0x1.fcc14bea7fe59p-7, 0x1.08bb26c7c91e8p-3,  -0x1.9aa1a3cfedd2ep-5,
    0x1.7a47c7455e0aap-4,  0x1.c8f481b3139b6p-4,  0x1.842640990528bp-3,  -0x1.7a0b64fe6c6e5p-2, -0x1.cffa2fcccf3d3p-4,
    0x1.1b2a6acc29fcdp-1,  0x1.721e38f391b2ap-2,  -0x1.bd3a33c215b02p-2};
inline constexpr double lgamma_large[] = {0x1.5555555555553p-4,   -0x1.6c16c16bb630dp-9, 0x1.a019fd3406f01p-11,
                                          -0x1.380ebd7243e93p-11, 0x1.b6fa4852c5f7p-11,  -0x1.b1382377d788ap-10};
inline constexpr double gamma[] = {
    0x1.4796c229d6bc2p+1,  -0x1.b221b8f517e9p-4,  0x1.b5f559adea35bp-4,  -0x1.b69de14782f8p-4,  0x1.b476d1be754c9p-4,
    -0x1.aff8a8cbf67b5p-4, 0x1.a9a80856581ccp-4,  -0x1.a206dc5d862e3p-4, 0x1.9989a351f538dp-4,  -0x1.90917cb7268a2p-4,
    0x1.876aaab645c52p-4,  -0x1.7e4dc7a65c803p-4, 0x1.755dc249c86c3p-4,  -0x1.6cab7fd9013c8p-4, 0x1.6476f90f04e11p-4,
    -0x1.5d2f4929546cap-4, 0x1.55353e1fe999ap-4,  -0x1.48d645e59a0f2p-4, 0x1.420cf0d4c9c0dp-4,  -0x1.5a32a5d91172fp-4,
    0x1.65c948f236feep-4,  -0x1.c2dfb46d70701p-5, 0x1.3388cf9f81e0ap-6,  -0x1.a7719390622p-4,   0x1.08180056931e1p-2,
    -0x1.ef5ef1c6ea4edp-4, -0x1.48d67ca726e19p-2, 0x1.3aeab051c6b7fp-2,  0x1.e93d7dc1a0fc1p-2,  -0x1.d764bb698d45bp-1,
    0x1.2e87afd05fc98p-3,  0x1.a006bf75e10b1p-1,  -0x1.4cd4640078b41p-1, -0x1.ac5e82588d612p-3, 0x1.3bc3c8e973d4ep-1,
    -0x1.a86ddf04460dap-2, 0x1.0aa263cc638adp-3,  -0x1.0f30ad6e556ecp-6};
inline constexpr double digamma[] = {
    0x1.0a9a13ee5fd33p-1,   -0x1.4f39a52eddf1bp-5, 0x1.438c1ad4bd37ap-5,  -0x1.3169a687011e8p-5,  0x1.1a86f2dda02d7p-5,
    -0x1.00cca62d415dep-5,  0x1.cc14fcf45a0b1p-6,  -0x1.977fe1c06e25fp-6, 0x1.6602d9610a59bp-6,   -0x1.38eeeb2d74fbp-6,
    0x1.10ddd1947108ap-6,   -0x1.dbc3b47504992p-7, 0x1.9f6f3014c3013p-7,  -0x1.6bd793e0b7834p-7,  0x1.3fc85b6605abbp-7,
    -0x1.1a029e78f10cep-7,  0x1.f51a1bbd24a23p-8,  -0x1.c4060527407edp-8, 0x1.947053006937bp-8,   -0x1.5226247a09861p-8,
    0x1.24555e8d67afbp-8,   -0x1.617b9d29094a8p-8, 0x1.a4639e5dc5bb6p-8,  -0x1.8c575859e67d1p-9,  -0x1.5c7fb35f5f2f8p-9,
    -0x1.d28bcda68eb76p-13, 0x1.8652a259fd968p-7,  -0x1.cf14830298558p-7, -0x1.de1bc8c75d764p-11, 0x1.b387f6c122bf3p-7,
    -0x1.a9945d0e25374p-8,  -0x1.ff994e4c1eaa4p-8, 0x1.8f282414409d5p-7,  -0x1.d77c05437e1f1p-8,  0x1.1486635c42e1dp-9,
    -0x1.0bfc7d7672e6ep-12};
}  // namespace float64

}  // namespace weft::math::special
