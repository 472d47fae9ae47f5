#include "mr-grammar.h"

#include "../../model/mr-test-design.h"
#include "mr-grammar-rules.h"

typedef struct
{
  GRand *rand;
  GHashTable *fixed; /* what each [!rule] became */
} Expansion;

static char *
choose (GRand *rand, const char *name)
{
  const MrGrammarRule *rule = mr_grammar_rules;
  g_auto (GStrv) choices = NULL;

  while (!g_str_equal (rule->name, name))
    rule++;
  choices = g_strsplit (rule->choices, ";", -1);
  return g_strdup (choices[g_rand_int_range (rand, 0, (int) g_strv_length (choices))]);
}

static void expand (Expansion *self, const char *text, const char *aliases, GString *out);

static void
expand_rule (Expansion *self, const char *call, const char *aliases, GString *out)
{
  g_auto (GStrv) parts = g_strsplit (call + (*call == '!'), ":", 2);
  const char *known = g_hash_table_lookup (self->fixed, call);
  g_autofree char *choice = choose (self->rand, parts[0]);
  gsize start = out->len;

  if (known != NULL)
    g_string_append (out, known);
  else
    expand (self, choice, parts[1] != NULL ? parts[1] : aliases, out);
  if (*call == '!')
    g_hash_table_insert (self->fixed, g_strdup (call), g_strdup (out->str + start));
}

static void
expand (Expansion *self, const char *text, const char *aliases, GString *out)
{
  for (const char *p = text; *p != '\0'; p++)
    if (*p == '[')
      {
        g_autofree char *call = g_strndup (p + 1, strcspn (p + 1, "]"));

        expand_rule (self, call, aliases, out);
        p += strlen (call) + 1;
      }
    else if (*p == '@')
      g_string_append_c (out, aliases[g_rand_int_range (self->rand, 0, (int) strlen (aliases))]);
    else
      g_string_append_c (out, *p);
}

static char *
expand_with (GRand *rand, GHashTable *fixed, const char *text)
{
  GString *out = g_string_new (NULL);

  expand (&(Expansion){ rand, fixed }, text, "x", out);
  return g_string_free (out, FALSE);
}

char *
mr_grammar_expand (GRand *rand, const char *text)
{
  g_autoptr (GHashTable) fixed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  return expand_with (rand, fixed, text);
}

static MrQuery *
query_new (GRand *rand, const MrGrammarOperator *form)
{
  g_autoptr (GHashTable) fixed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  MrQuery *self = g_new0 (MrQuery, 1);

  self->kind = form->kind;
  self->text = expand_with (rand, fixed, form->text);
  if (form->drawing != NULL)
    self->drawing = expand_with (rand, fixed, form->drawing);
  return self;
}

static const MrGrammarOperator *
choose_operator (GRand *rand)
{
  const MrGrammarOperator *chosen = NULL;
  guint total = 0;

  for (const MrGrammarOperator *form = mr_grammar_operators; form->kind != NULL; form++)
    {
      total += form->weight;
      if (chosen == NULL || (guint) g_rand_int_range (rand, 0, (int) total) < form->weight)
        chosen = form;
    }
  return chosen;
}

MrQuery *
mr_query_new_random (GRand *rand, guint n_operators, guint n_tables)
{
  MrQuery *self = n_operators > 0 ? query_new (rand, choose_operator (rand)) : g_new0 (MrQuery, 1);
  guint n_right = 0;

  if (n_operators == 0)
    {
      self->table = g_rand_int_range (rand, 0, (int) n_tables);
      return self;
    }
  if (strstr (self->text, "$R") != NULL)
    {
      n_right = g_rand_int_range (rand, 0, (int) n_operators);
      self->inputs[1] = mr_query_new_random (rand, n_right, n_tables);
    }
  self->inputs[0] = mr_query_new_random (rand, n_operators - 1 - n_right, n_tables);
  return self;
}

MrQuery *
mr_query_new_keyed (GRand *rand, MrQuery *input)
{
  MrQuery *self = query_new (rand, &mr_grammar_operators[g_rand_int_range (rand, 0, 2)]);

  self->inputs[0] = input;
  return self;
}

void
mr_query_free (MrQuery *self)
{
  if (self == NULL)
    return;
  mr_query_free (self->inputs[0]);
  mr_query_free (self->inputs[1]);
  g_free (self->text);
  g_free (self->drawing);
  g_free (self);
}

/* Returns: @text in one spelling, with @names in place of $L, $R and $D. */
static char *
spell (const char *text, gboolean plain, char *const names[3])
{
  static const char letters[] = "LRD";
  GString *out = g_string_new (NULL);
  guint hidden = 0; /* a bit for each open brace */

  for (const char *p = text; *p != '\0'; p++)
    if (*p == '{')
      hidden = hidden << 1 | (plain ? 1 : 0);
    else if (*p == '~')
      hidden ^= 1;
    else if (*p == '}')
      hidden >>= 1;
    else if (hidden == 0 && *p == '$')
      g_string_append (out, names[strchr (letters, *++p) - letters]);
    else if (hidden == 0)
      g_string_append_c (out, *p);
  return g_string_free (out, FALSE);
}

static char *
spell_subquery (const char *text, gboolean plain, char *names[3])
{
  g_autofree char *sql = spell (text, plain, names);

  for (guint i = 0; i < 3; i++)
    g_free (names[i]);
  return g_strdup_printf ("(%s)", sql);
}

char *
mr_query_spell_plain (const MrQuery *self, const char *const *tables)
{
  char *names[3] = { NULL };

  /* Millrace compares text bytewise, whatever the table declares. */
  if (self->kind == NULL)
    return g_strdup_printf ("(SELECT a, b, s COLLATE BINARY AS s, d, f, t FROM %s)",
                            tables[self->table]);
  for (guint i = 0; i < 2 && self->inputs[i] != NULL; i++)
    names[i] = mr_query_spell_plain (self->inputs[i], tables);
  return spell_subquery (self->text, TRUE, names);
}

/* Replaces the subqueries in @names by reusable mappings, and adds one for @drawing over them. */
static gboolean
draw (const char *drawing, char *names[3], MrEdit *edit, GString *log, GError **error)
{
  g_autofree char *lines = NULL;

  for (guint i = 0; i < 2 && names[i] != NULL; i++)
    {
      g_autofree char *sql = g_strdup_printf ("SELECT * FROM %s x", names[i]);

      g_free (names[i]);
      names[i] = g_strdup_printf ("part%" G_GSIZE_FORMAT, log->len);
      g_string_append_printf (log, "%s: %s\n", names[i], sql);
      if (!mr_edit_map (edit, names[i], sql, NULL, NULL, error))
        return FALSE;
    }
  lines = spell (drawing, FALSE, names);
  names[2] = g_strdup_printf ("part%" G_GSIZE_FORMAT, log->len);
  g_string_append_printf (log, "%s: %s\n", names[2], lines);
  return mr_edit_add (edit, mr_test_mapping_new (names[2], lines), error);
}

char *
mr_query_spell (const MrQuery *self, const char *const *tables, MrEdit *edit, GString *log,
                GError **error)
{
  char *names[3] = { NULL };
  gboolean done = TRUE;

  if (self->kind == NULL)
    return g_str_has_prefix (tables[self->table], "files.")
               ? g_strdup_printf ("(SELECT a, b, s, d, f, t FROM %s)", tables[self->table])
               : g_strdup (tables[self->table]);
  for (guint i = 0; done && i < 2 && self->inputs[i] != NULL; i++)
    done = (names[i] = mr_query_spell (self->inputs[i], tables, edit, log, error)) != NULL;
  if (done && (self->drawing == NULL || draw (self->drawing, names, edit, log, error)))
    return spell_subquery (self->text, FALSE, names);
  for (guint i = 0; i < 3; i++)
    g_free (names[i]);
  return NULL;
}
