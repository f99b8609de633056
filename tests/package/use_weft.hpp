#pragma once

/// Evaluates a few expressions. Returns "compiled" or "interpreted" for how they ran, or else says what was wrong.
extern "C" const char* use_weft();
