/* The values of :name in a statement. */
#pragma once

#include "base/mr-value.h"

/* Returns: (transfer none): the value of @name in MrSession.parameters, which may be NULL. */
const MrValue *mr_parameters_get (GHashTable *parameters, const char *name, GError **error);
