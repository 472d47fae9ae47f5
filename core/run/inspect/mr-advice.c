#include "run/inspect/mr-advice.h"

#include "base/mr-error.h"

struct _MrAdvice
{
  GPtrArray *problems;
  GHashTable *pieces; /* the kind and the connection -> Piece */
};

typedef struct
{
  MrAdviceKind kind;
  char *connection;
  MrProblem *problem;
  GString *tables, *remedy;
} Piece;

static char *
word (const Piece *self)
{
  const char *tables = self->tables->str, *remedy = self->remedy->str;

  switch (self->kind)
    {
    case MR_ADVICE_PINNED:
      return g_strdup_printf (
          _ ("The triggers that capture %s name those columns, for unique indexes, and so block "
             "DROP COLUMN. Before such a migration, run “millrace journals --stop TABLE”."),
          tables);
    case MR_ADVICE_QUERIED:
      return g_strdup_printf (_ ("%s will be compared by query in each cycle. %s"), tables, remedy);
    case MR_ADVICE_NO_TRIGGERS:
      return g_strdup_printf (_ ("%s cannot be captured by triggers. %s"), tables, remedy);
    case MR_ADVICE_TRIGGERED:
      return g_strdup_printf (
          _ ("“%s” will be captured by triggers, not from its log. That concerns %s. %s"),
          self->connection, tables, remedy);
    case MR_ADVICE_UNLOGGED:
      return g_strdup_printf (_ ("“%s” will not be captured from its log. That concerns %s. %s"),
                              self->connection, tables, remedy);
    case MR_ADVICE_NO_LOG:
    default:
      return g_strdup_printf (_ ("“%s” cannot be captured from its log. That concerns %s. %s"),
                              self->connection, tables, remedy);
    }
}

static void
finish_piece (gpointer data)
{
  Piece *self = data;

  g_free (self->problem->message);
  self->problem->message = word (self);
  g_free (self->connection);
  g_string_free (self->tables, TRUE);
  g_string_free (self->remedy, TRUE);
  g_free (self);
}

MrAdvice *
mr_advice_new (GPtrArray *problems)
{
  MrAdvice *self = g_new (MrAdvice, 1);

  *self =
      (MrAdvice){ problems, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, finish_piece) };
  return self;
}

static void
append_once (GString *text, const char *separator, const char *part)
{
  if (strstr (text->str, part) == NULL)
    g_string_append (g_string_append (text, text->len > 0 ? separator : ""), part);
}

/* A remedy starts with what the server and the user lack, and ends with what one table does.
 * Returns: the rest of @remedy, after the sentences and statements that @said starts with too. */
static const char *
skip_said (const char *remedy, const char *said)
{
  const char *rest = remedy;

  for (gsize i = 0; remedy[i] != '\0' && remedy[i] == said[i]; i++)
    if (strchr (".;:", remedy[i]) != NULL && remedy[i + 1] == ' ')
      rest = remedy + i + 2;
  return rest;
}

void
mr_advice_add (MrAdvice *self, MrAdviceKind kind, const char *mapping, const char *connection,
               const char *table, const char *remedy)
{
  g_autofree char *key = g_strdup_printf ("%u %s", kind, connection);
  Piece *piece = g_hash_table_lookup (self->pieces, key);

  if (piece == NULL)
    {
      piece = g_new (Piece, 1);
      *piece = (Piece){ kind, g_strdup (connection), mr_problem_new (mapping, MR_ERROR_REFUSED, ""),
                        g_string_new (NULL), g_string_new (NULL) };
      piece->problem->warning = kind != MR_ADVICE_NO_TRIGGERS && kind != MR_ADVICE_NO_LOG;
      g_ptr_array_add (self->problems, piece->problem);
      g_hash_table_insert (self->pieces, g_steal_pointer (&key), piece);
    }
  append_once (piece->tables, ", ", table);
  append_once (piece->remedy, " ", skip_said (remedy, piece->remedy->str));
}

void
mr_advice_finish (MrAdvice *self)
{
  g_hash_table_unref (self->pieces);
  g_free (self);
}
