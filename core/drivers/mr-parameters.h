/* The values of :name in a statement. */
#pragma once

#include "base/mr-value.h"

/* Returns: (transfer none): the value of @name in MrSession.parameters, which may be NULL. */
const MrValue *mr_parameters_get (GHashTable *parameters, const char *name, GError **error);

/* Bound for a load. True if its statements all name their tables as MrSyntax does, and none reads a
 * view that it makes. Those of the user's might reach them through a routine. */
#define MR_PARAMETER_PLAIN_NAMES "mr_plain_names"
