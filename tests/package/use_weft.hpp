#pragma once

/// Evaluates a few expressions. Says how they ran, such as "compiled" or "interpreted", or else what was wrong.
extern "C" const char* use_weft();
