#include "model/mr-variable-calls.h"

typedef struct
{
  MrVariableCallFunc func;
  gpointer data;
} Replacer;

static gboolean
replace_call (const GMatchInfo *match, GString *out, gpointer data)
{
  const Replacer *self = data;
  g_autofree char *call = g_match_info_fetch (match, 0);
  g_autofree char *name = g_match_info_fetch (match, 1);
  g_autofree char *other = self->func (name, self->data);

  g_string_append (out, other != NULL ? other : call);
  return FALSE;
}

char *
mr_variable_calls_replace (const char *sql, MrVariableCallFunc func, gpointer data)
{
  g_autoptr (GRegex) call =
      g_regex_new ("\\bvar\\s*\\(\\s*'(\\w+)'\\s*\\)", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

  return g_regex_replace_eval (call, sql, -1, 0, 0, replace_call, &(Replacer){ func, data }, NULL);
}
