#include "model/mr-rule-form.h"

#include "base/mr-error.h"
#include "sql/mr-parse.h"

#define NAME "(?:\"(?:[^\"]|\"\")++\"|[\\w$]++)"
#define NAMES NAME "(?:\\s*,\\s*" NAME ")*+"

/* Returns: (transfer full): the names within @text, unquoted. */
static GPtrArray *
split_names (const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (NAME, 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  GPtrArray *names = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *word = g_match_info_fetch (match, 0);
      gboolean quoted = *word == '"';
      GString *name = g_string_new_len (word + quoted, (gssize) strlen (word) - (quoted ? 2 : 0));

      g_string_replace (name, "\"\"", "\"", 0);
      g_ptr_array_add (names, g_string_free (name, FALSE));
    }
  return names;
}

static GPtrArray *
fetch_names (const GMatchInfo *match, int group)
{
  g_autofree char *text = g_match_info_fetch (match, group);

  return split_names (text != NULL ? text : "");
}

MrRuleForm *
mr_rule_form_parse (const char *condition)
{
  g_autoptr (GRegex) regex = g_regex_new ("^\\s*(?|unique\\s*\\(\\s*(" NAMES ")\\s*\\)"
                                          "|(?|\\(\\s*(" NAMES ")\\s*\\)|(" NAME
                                          "))\\s*references\\s+(" NAME "(?:\\." NAME ")*+)"
                                          "(?:\\s*\\(\\s*(" NAMES ")\\s*\\))?)\\s*$",
                                          G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GPtrArray) parent = NULL;
  MrRuleForm *self;

  if (!g_utf8_validate (condition, -1, NULL) || !g_regex_match (regex, condition, 0, &match))
    return NULL;
  parent = fetch_names (match, 2);
  self = g_new (MrRuleForm, 1);
  *self = (MrRuleForm){ fetch_names (match, 1),
                        parent->len > 0 ? g_strjoinv (".", (char **) parent->pdata) : NULL,
                        fetch_names (match, 3) };
  return self;
}

static void
append_names (GString *out, const GPtrArray *names, gboolean bracketed)
{
  g_string_append (out, bracketed ? "(" : "");
  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *name = mr_format_name (names->pdata[i]);

      g_string_append_printf (out, "%s%s", i > 0 ? ", " : "", name);
    }
  g_string_append (out, bracketed ? ")" : "");
}

char *
mr_rule_form_to_string (const MrRuleForm *self)
{
  GString *out = g_string_new (self->parent == NULL ? "unique " : "");
  g_autofree char *parent = self->parent != NULL ? mr_format_table (self->parent) : NULL;

  append_names (out, self->columns, parent == NULL || self->columns->len > 1);
  if (parent != NULL)
    g_string_append_printf (out, " references %s", parent);
  if (self->referenced->len > 0)
    append_names (g_string_append_c (out, ' '), self->referenced, TRUE);
  return g_string_free (out, FALSE);
}

void
mr_rule_form_free (MrRuleForm *self)
{
  g_ptr_array_unref (self->columns);
  g_free (self->parent);
  g_ptr_array_unref (self->referenced);
  g_free (self);
}

char *
mr_format_table (const char *name)
{
  g_auto (GStrv) halves = g_strsplit (name, ".", 2);

  return halves[0] != NULL && halves[1] != NULL ? mr_format_column (halves[0], halves[1])
                                                : mr_format_name (name);
}

MrSelect *
mr_rule_parse (const char *condition, GError **error)
{
  g_autofree char *sql = g_strconcat (MR_RULE_PREFIX, condition, NULL);
  g_autoptr (GError) cause = NULL;
  int skipped = (int) strlen (MR_RULE_PREFIX);
  MrSpan where = { 0 };
  g_autoptr (MrSelect) select = mr_parse_select (sql, &where, &cause);

  if (select == NULL)
    {
      g_autofree char *excerpt = mr_format_excerpt (
          condition, (MrSpan){ MAX (where.start - skipped, 0), MAX (where.end - skipped, 0) });

      return mr_fail_null (error, (MrError) cause->code, "%s\n%s", cause->message, excerpt);
    }
  if (select->kind != MR_SELECT_PLAIN || select->outputs->len != 1 || select->from->len > 0
      || ((MrOutput *) select->outputs->pdata[0])->named)
    return mr_fail_null (error, MR_ERROR_SYNTAX,
                         _ ("Write one condition, such as “qty > 0”, “unique (code)” or "
                            "“shop_id references dw.shops”."));
  return g_steal_pointer (&select);
}
