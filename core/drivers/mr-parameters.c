#include "drivers/mr-parameters.h"

#include "base/mr-error.h"
#include "sql/mr-expr.h"

const MrValue *
mr_parameters_get (GHashTable *parameters, const char *name, GError **error)
{
  const MrValue *value = parameters != NULL ? g_hash_table_lookup (parameters, name) : NULL;

  if (value != NULL)
    return value;
  if (!g_str_has_prefix (name, MR_PARAMETER_VARIABLE))
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("A statement uses the parameter “%s”, which has no value."), name);
  name += strlen (MR_PARAMETER_VARIABLE);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                       _ ("The variable “%s” has no value in this context. Give it one with "
                          "“millrace variable %s VALUE”, or run with --set %s=VALUE."),
                       name, name, name);
}
