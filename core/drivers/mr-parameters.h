/* The values of :name in a statement. */
#pragma once

#include "base/mr-value.h"

/* Returns: (transfer none): the value of @name in MrSession.parameters, which may be NULL. */
const MrValue *mr_parameters_get (GHashTable *parameters, const char *name, GError **error);

/* True if a driver may load new tables under other names. They need their own for a view, and for
 * statements of the user's, which might reach them through a routine. */
#define MR_PARAMETER_MAY_STAGE "mr_may_stage"
