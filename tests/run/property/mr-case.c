/* Making cases, and shrinking them. */
#include "mr-case.h"

#define ALL_COLUMNS ((1U << MR_N_COLUMNS) - 1)
#define REST "d DECIMAL(8,2), f REAL, t DATE"
#define PICK(rand, list) (list)[g_rand_int_range ((rand), 0, G_N_ELEMENTS (list))]

static const struct
{
  const char *sql, *key;
} definitions[] = {
  { "(a INTEGER, b INTEGER, s TEXT, " REST ")", NULL },
  { "(a INTEGER, b INTEGER, s TEXT COLLATE NOCASE, " REST ")", NULL },
  { "(a INTEGER, b INTEGER UNIQUE, s TEXT, " REST ")", NULL },
  { "(a INTEGER PRIMARY KEY, b INTEGER, s TEXT, " REST ")", "a" },
  { "(a INTEGER PRIMARY KEY, b INTEGER NOT NULL, s TEXT NOT NULL, " REST ")", "a" },
  { "(a INTEGER PRIMARY KEY, b INTEGER, s TEXT, " REST ", UNIQUE (b))", "a" },
  { "(a INTEGER NOT NULL, b INTEGER NOT NULL, s TEXT, " REST ", PRIMARY KEY (a, b))", "a, b" },
  { "(a INTEGER, b INTEGER, s TEXT NOT NULL PRIMARY KEY, " REST ")", "s" },
  { "(a INTEGER, b INTEGER, s TEXT COLLATE NOCASE PRIMARY KEY, " REST ") WITHOUT ROWID", "s" },
  { "(a INTEGER, b INTEGER, s TEXT, " REST ", PRIMARY KEY (b, a), UNIQUE (s, t)) WITHOUT ROWID",
    "b, a" },
};

static gboolean
one_in (GRand *rand, int n)
{
  return g_rand_int_range (rand, 0, n) == 0;
}

static void
add_tables (MrCase *self, GRand *rand)
{
  static const char *const connections[] = { "one", "one", "one", "one", "two", "dw", "files" };

  self->n_tables = g_rand_int_range (rand, 1, MR_MAX_TABLES + 1);
  for (guint i = 0; i < self->n_tables; i++)
    {
      MrCaseTable *table = &self->tables[i];
      int definition;

      table->connection = PICK (rand, connections);
      table->name = g_strdup_printf ("%s.t%u", table->connection, i);
      definition = g_rand_int_range (rand, 0, G_N_ELEMENTS (definitions));
      table->definition = g_strdup (definitions[definition].sql);
      table->key = definitions[definition].key;
    }
}

static MrCaseMapping
make_mapping (GRand *rand, guint n_operators, guint n_tables)
{
  static const char *const keeping[] = { "merge", "append",    "scd2",     "scd2",
                                         "flip",  "partition", "partition" };
  MrCaseMapping mapping = { mr_query_new_random (rand, n_operators, n_tables), ALL_COLUMNS,
                            "sync" };

  if (!one_in (rand, 3))
    mapping.columns = g_rand_int_range (rand, 1, ALL_COLUMNS) | (one_in (rand, 4) ? 0 : 2);
  if (one_in (rand, 4))
    {
      mapping.query = mr_query_new_keyed (rand, mapping.query);
      mapping.module = PICK (rand, keeping);
      mapping.columns |= 1;
    }
  mapping.ruled =
      (mapping.columns & 2) != 0 && (one_in (rand, 5) || g_str_equal (mapping.module, "scd2"));
  return mapping;
}

static void
cycle_free (gpointer data)
{
  MrCaseCycle *cycle = data;

  g_ptr_array_unref (cycle->changes);
  g_free (cycle);
}

static void
add_change (MrCaseCycle *cycle, GRand *rand, const char *rule, const MrCaseTable *table)
{
  g_autofree char *text = mr_grammar_expand (rand, rule);
  GString *sql = g_string_new (text);

  g_string_replace (sql, "$T", table->name, 0);
  g_ptr_array_add (cycle->changes, g_string_free (sql, FALSE));
}

static void
add_cycles (MrCase *self, GRand *rand)
{
  static const MrStrategy strategies[] = {
    MR_STRATEGY_BATCH, MR_STRATEGY_MINI,     MR_STRATEGY_MINI,     MR_STRATEGY_MICRO,
    MR_STRATEGY_MICRO, MR_STRATEGY_REALTIME, MR_STRATEGY_REALTIME,
  };
  MrStrategy strategy = PICK (rand, strategies);
  guint n_cycles = g_rand_int_range (rand, 4, 9);

  self->cycles = g_ptr_array_new_with_free_func (cycle_free);
  for (guint n = 0; n < n_cycles; n++)
    {
      MrCaseCycle *cycle = g_new0 (MrCaseCycle, 1);

      if (one_in (rand, strategy == MR_STRATEGY_BATCH ? 3 : 16))
        strategy = PICK (rand, strategies);
      *cycle =
          (MrCaseCycle){ strategy, !one_in (rand, 5), g_ptr_array_new_with_free_func (g_free) };
      g_ptr_array_add (self->cycles, cycle);
      for (guint i = 0; n == 0 && i < self->n_tables; i++)
        for (int rows = g_rand_int_range (rand, 0, 9); rows > 0; rows--)
          add_change (cycle, rand, "[insert]", &self->tables[i]);
      for (int i = n > 0 ? g_rand_int_range (rand, 1, 7) : 0; i > 0; i--)
        add_change (cycle, rand, "[change]",
                    &self->tables[g_rand_int_range (rand, 0, (int) self->n_tables)]);
    }
}

static void
read_first_target (MrQuery *query, guint table)
{
  while (query->kind != NULL)
    query = query->inputs[0];
  query->table = table;
}

MrCase *
mr_case_new (guint32 seed, const MrPairing *pairing)
{
  static const guint sizes[] = { 0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5 };
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  MrCase *self = g_new0 (MrCase, 1);

  self->pairing = *pairing;
  add_tables (self, rand);
  self->mappings[0] = make_mapping (rand, PICK (rand, sizes), self->n_tables);
  if (one_in (rand, 6))
    {
      self->mappings[0].columns = ALL_COLUMNS;
      /* The second would see the history alone. */
      if (g_str_equal (self->mappings[0].module, "partition"))
        self->mappings[0].module = "flip";
      self->mappings[1] = make_mapping (rand, g_rand_int_range (rand, 0, 3), self->n_tables + 1);
      if (!one_in (rand, 4))
        read_first_target (self->mappings[1].query, self->n_tables);
      self->grouped = one_in (rand, 2);
    }
  self->wal = one_in (rand, 2);
  add_cycles (self, rand);
  return self;
}

void
mr_case_free (MrCase *self)
{
  for (guint i = 0; i < self->n_tables; i++)
    {
      g_free (self->tables[i].name);
      g_free (self->tables[i].definition);
    }
  mr_query_free (self->mappings[0].query);
  mr_query_free (self->mappings[1].query);
  g_ptr_array_unref (self->cycles);
  g_free (self);
}

typedef struct
{
  MrCase *subject;
  const char *failure;
  gboolean shrunk;
} Shrinking;

static gboolean
still_fails (Shrinking *self)
{
  g_autoptr (GString) log = g_string_new (NULL);
  g_autofree char *failure = mr_case_try (self->subject, log);
  gboolean same =
      failure != NULL && strncmp (failure, self->failure, strcspn (self->failure, ":") + 1) == 0;

  self->shrunk |= same;
  return same;
}

static void
shrink_list (Shrinking *self, GPtrArray *list, GDestroyNotify free_item)
{
  for (guint i = list->len; i-- > 0;)
    {
      gpointer item = g_ptr_array_steal_index (list, i);

      if (still_fails (self))
        free_item (item);
      else
        g_ptr_array_insert (list, (int) i, item);
    }
}

/* Puts an input in the place of each operator that is not needed. */
static void
shrink_query (Shrinking *self, MrQuery **place)
{
  MrQuery *query = *place;

  for (guint i = 0; i < 2 && query->inputs[i] != NULL; i++)
    {
      *place = query->inputs[i];
      if (still_fails (self))
        {
          query->inputs[i] = NULL;
          mr_query_free (query);
          return;
        }
      *place = query;
      shrink_query (self, &query->inputs[i]);
    }
}

static void
shrink_mapping (Shrinking *self, MrCaseMapping *mapping, gboolean is_read)
{
  const char *module = mapping->module;
  gboolean keyed;

  mapping->module = "sync";
  keyed = !g_str_equal (module, "sync") && !still_fails (self);
  if (keyed)
    mapping->module = module;
  shrink_query (self, keyed ? &mapping->query->inputs[0] : &mapping->query);
  for (guint bit = keyed ? 2 : 1; !is_read && bit < ALL_COLUMNS; bit <<= 1)
    if ((mapping->columns & bit) != 0 && mapping->columns != bit && !(mapping->ruled && bit == 2))
      {
        mapping->columns ^= bit;
        if (!still_fails (self))
          mapping->columns ^= bit;
      }
}

void
mr_case_shrink (MrCase *self, const char *failure)
{
  Shrinking shrinking = { self, failure, TRUE };
  MrCaseMapping *second = &self->mappings[1];
  MrQuery *query = g_steal_pointer (&second->query);

  if (query != NULL && !still_fails (&shrinking))
    second->query = g_steal_pointer (&query);
  mr_query_free (query);
  while (shrinking.shrunk)
    {
      shrinking.shrunk = FALSE;
      shrink_list (&shrinking, self->cycles, cycle_free);
      shrink_mapping (&shrinking, &self->mappings[0], second->query != NULL);
      if (second->query != NULL)
        shrink_mapping (&shrinking, second, FALSE);
      for (guint i = 0; i < self->cycles->len; i++)
        shrink_list (&shrinking, ((MrCaseCycle *) self->cycles->pdata[i])->changes, g_free);
    }
}
