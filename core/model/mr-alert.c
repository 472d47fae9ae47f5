#include "model/mr-alert.h"

#include "base/mr-error.h"
#include "base/mr-secret.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

static const struct
{
  const char *const *needed, *const *optional;
} types[] = {
  [MR_ACTION_WEBHOOK] = { LIST ("url"), LIST ("token", "body", "certificate") },
  [MR_ACTION_COMMAND] = { LIST ("command"), LIST (NULL) },
  [MR_ACTION_EMAIL] = { LIST ("url", "from", "to"),
                        LIST ("user", "password", "subject", "body", "certificate") },
  [MR_ACTION_SQL] = { LIST ("connection", "sql"), LIST (NULL) },
  [MR_ACTION_WORKFLOW] = { LIST ("workflow"), LIST (NULL) },
};
static const char *const common[] = { "type",     "parameters",  "timeout",
                                      "back-off", "description", NULL };

MrActionType
mr_action_get_type (const MrObject *self)
{
  const char *const *names = mr_property_spec_find (mr_action_specs, "type", NULL)->choices;
  MrActionType type = MR_ACTION_WORKFLOW;

  while (type > 0 && !g_str_equal (names[type], mr_object_get (self, "type")))
    type--;
  return type;
}

gboolean
mr_action_uses (const MrObject *self, const char *property)
{
  MrActionType type = mr_action_get_type (self);

  return g_strv_contains (common, property) || g_strv_contains (types[type].needed, property)
         || g_strv_contains (types[type].optional, property);
}

const char *
mr_placeholder_find (const char *text, char **out_name, const char **out_rest)
{
  for (const char *brace = strchr (text, '{'); brace != NULL; brace = strchr (brace + 1, '{'))
    {
      gsize length = strspn (brace + 1, NAME_CHARACTERS);

      if (length == 0 || brace[length + 1] != '}')
        continue;
      *out_name = g_strndup (brace + 1, length);
      *out_rest = brace + length + 2;
      return brace > text && brace[-1] == '$' ? brace - 1 : brace;
    }
  return NULL;
}

/* Returns: (nullable): the start of the first {name} in @text. */
static const char *
find_parameter (const char *text)
{
  for (;;)
    {
      g_autofree char *name = NULL;
      const char *start = mr_placeholder_find (text, &name, &text);

      if (start == NULL || *start == '{')
        return start;
    }
}

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS, 0);
}

static gboolean
refuse (const MrObject *self, const char *why, GError **error)
{
  return mr_fail (error, MR_ERROR_INVALID, _ ("Action “%s”: %s"), self->name, why);
}

static gboolean
check_url (const MrObject *self, const char *url, GError **error)
{
  const char *parameter = find_parameter (url);
  g_autofree char *head = parameter != NULL ? g_strndup (url, (gsize) (parameter - url)) : NULL;

  if (matches ("^[^/]*//([^/?]*@|[^/?\\[]*:(?!\\d*(/|\\?|$)|\\$\\{).*@)", url)
      || matches ("[?&]([^=&]*(token|secret|password|signature)|(api.?)?key|sig|code)=(?!\\$?\\{)",
                  url))
    return refuse (self,
                   _ ("Its URL seems to hold an account or a secret. Write that part as "
                      "${VARIABLE}, or use the properties token, user and password."),
                   error);
  if (!matches ("^((http|smtp)s?://[^/?#\\s]|\\$\\{\\w+\\})\\S*\\z", url))
    return refuse (self,
                   _ ("Its URL must have no spaces, and start with http://, https://, smtp://, "
                      "smtps:// or a ${VARIABLE}."),
                   error);
  if (head != NULL && !matches ("^(https?://|\\$)[^/?#]+[/?]", head))
    return refuse (self,
                   _ ("A parameter cannot choose the host. Put it in the path or the query of the "
                      "URL."),
                   error);
  return TRUE;
}

GStrv
mr_action_dup_words (const MrObject *self, GError **error)
{
  GStrv words = NULL;

  if (!g_shell_parse_argv (mr_object_get (self, "command"), NULL, &words, NULL))
    refuse (self, _ ("Its command is empty or has an open quote. Type it again."), error);
  return words;
}

static gboolean
check_command (const MrObject *self, GError **error)
{
  g_auto (GStrv) words = mr_action_dup_words (self, error);
  gboolean interprets = FALSE;

  if (words == NULL)
    return FALSE;
  if (find_parameter (words[0]) != NULL)
    return refuse (self, _ ("A parameter cannot choose the program. Make it an argument."), error);
  for (guint i = 1; words[i] != NULL; i++)
    {
      interprets |=
          matches ("(^|/)((ba|da|k|z|fi)?sh|python[\\d.]*|perl|ruby|node)$", words[i - 1]);
      if (interprets && matches ("^-[a-z]*[ce]$", words[i - 1])
          && find_parameter (words[i]) != NULL)
        return refuse (self,
                       _ ("A parameter within a script would be run as code. Pass it as an "
                          "argument after the script."),
                       error);
    }
  return TRUE;
}

gboolean
mr_action_check_safe (const MrObject *self, GError **error)
{
  const char *url = mr_object_get (self, "url");

  for (const char *const *name = LIST ("token", "password"); *name != NULL; name++)
    if (mr_object_get (self, *name) != NULL && !mr_secret_is_variable (mr_object_get (self, *name)))
      return refuse (self,
                     _ ("A token or password is never stored. Write ${VARIABLE}, and set that in "
                        "the environment."),
                     error);
  for (const char *const *name = LIST ("user", "from", "certificate"); *name != NULL; name++)
    if (mr_object_get (self, *name) != NULL && find_parameter (mr_object_get (self, *name)) != NULL)
      return refuse (
          self,
          _ ("A parameter cannot choose the user, the sender or the certificate. Write it out."),
          error);
  return (url == NULL || check_url (self, url, error))
         && (mr_object_get (self, "command") == NULL || check_command (self, error));
}

gboolean
mr_action_check_complete (const MrObject *self, GError **error)
{
  for (const char *const *name = types[mr_action_get_type (self)].needed; *name != NULL; name++)
    if (mr_object_get (self, *name) == NULL)
      return mr_fail (error, MR_ERROR_INVALID, _ ("Action “%s” lacks the property “%s”. Set it."),
                      self->name, *name);
  return mr_action_check_safe (self, error);
}

const char *
mr_condition_get_preset (const char *name, GError **error)
{
  static const char *const presets[][2] = {
    { "failed", "SELECT mapping, error FROM millrace.mappings WHERE failed" },
    { "late", "SELECT mapping, lag, goal FROM millrace.mappings WHERE lag > goal" },
    { "rejects", "SELECT mapping, rejected FROM millrace.mappings WHERE rejected > 0" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (presets); i++)
    if (g_str_equal (name, presets[i][0]))
      return presets[i][1];
  return mr_fail_null (error, MR_ERROR_USAGE,
                       _ ("There is no ready-made condition “%s”. Use failed, late or rejects."),
                       name);
}
