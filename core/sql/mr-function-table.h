/* What the files that fill the function table share. */
#pragma once

#include "base/mr-error.h"
#include "sql/mr-function.h"

#define NULLABLE MR_FUNCTION_NULLABLE
#define NEVER_NULL MR_FUNCTION_NEVER_NULL
#define NULL_IF_ALL MR_FUNCTION_NULL_IF_ALL
#define AGGREGATE (MR_FUNCTION_AGGREGATE | MR_FUNCTION_NULLABLE)
#define WINDOW MR_FUNCTION_WINDOW
#define ORDERED MR_FUNCTION_ORDERED
#define WITHIN_GROUP MR_FUNCTION_WITHIN_GROUP
#define OPERATOR MR_FUNCTION_OPERATOR
#define INTERNAL MR_FUNCTION_INTERNAL
#define COMPARES MR_FUNCTION_COMPARES
#define PAIRS MR_FUNCTION_PAIRS
#define UNIT MR_FUNCTION_UNIT

#define HELP(how, what) .usage = (how), .help = (what)

extern const MrFunction mr_functions_logic[];
extern const MrFunction mr_functions_arithmetic[];
extern const MrFunction mr_functions_number[];
extern const MrFunction mr_functions_text[];
extern const MrFunction mr_functions_pattern[];
extern const MrFunction mr_functions_bytes[];
extern const MrFunction mr_functions_time[];
extern const MrFunction mr_functions_format[];
extern const MrFunction mr_functions_json[];
extern const MrFunction mr_functions_aggregate[];
extern const MrFunction mr_functions_window[];
